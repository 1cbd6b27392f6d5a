//! Counts the calls of the workload from which a suite was imported. Several cases may stand for one logged call.

use super::{Case, Suite};
use std::collections::HashMap;

/// `import` makes a case of each of these from one logged call.
const VARIANTS: [&str; 5] = [".exact", ".mantissa", ".real", ".logged", SCALARS];
/// It tries the values that the log left open, so all its points together are the one call.
const SCALARS: &str = ".scalars";

pub struct CallName<'a> {
    pub name: &'a str,
    /// Otherwise each point of the case is a call of its own.
    pub is_one_call: bool,
}

impl<'a> CallName<'a> {
    pub fn of(case: &'a str) -> Self {
        let name = VARIANTS.iter().find_map(|ending| case.strip_suffix(ending)).unwrap_or(case);
        Self { name, is_one_call: case.ends_with(SCALARS) }
    }
}

/// Variants that sweep other keys than the scalars are calls of their own, point by point.
pub(super) fn count_points_per_call(cases: &mut [Case]) {
    let mut of_each = HashMap::<String, Option<u64>>::new();
    for case in cases.iter().filter(|case| case.calls.is_some()) {
        let CallName { name, is_one_call } = CallName::of(&case.name);
        let all = of_each.entry(name.into()).or_insert(Some(0));
        *all = all.filter(|_| is_one_call || case.points() == 1).map(|all| all + case.points());
    }
    for case in cases.iter_mut().filter(|case| case.calls.is_some()) {
        case.points_per_call = of_each[CallName::of(&case.name).name].filter(|points| *points > 1);
    }
}

impl Suite {
    /// All that its workload makes, the unread ones too. `None` if it counts none.
    pub fn calls(&self) -> Option<u64> {
        let mut of_each = HashMap::<&str, u64>::new();
        for case in &self.cases {
            let CallName { name, is_one_call } = CallName::of(&case.name);
            let Some(count) = case.calls else { continue };
            let most = of_each.entry(name).or_default();
            *most = count.saturating_mul(if is_one_call { 1 } else { case.points() }).max(*most);
        }
        Some(of_each.into_values().fold(self.unread_calls, u64::saturating_add)).filter(|calls| *calls > 0)
    }
}
