//! Opens one library on the devices that were chosen.

use super::{Absence, Selection};
use crate::harness::stop::Stop;
use crate::harness::target::{Target, Unopened};
use crate::vendor::{Profile, Verified};

type Opened = Result<Target, Unopened>;

impl Selection {
    /// The library on each device in turn, or else why it has none.
    pub(super) fn open(&self, argument: &str, profile: &Profile, stop: &Stop) -> Result<Vec<Opened>, Unopened> {
        let open_with = |trusted, ordinal| {
            let wrapper = self.wrapper.as_ref();
            let open = || Target::open(argument.into(), profile.clone(), &self.search, wrapper, ordinal, trusted, stop);
            self.loading.during(&profile.name, profile.is_on_device().then_some(ordinal), stop, open)
        };
        let open = |ordinal| open_with(self.trusts_profiles, ordinal);
        if !self.all_devices {
            return Ok(vec![Ok(open(self.device)?)]);
        }
        let mut opened = vec![open(0)];
        // If the first fails without saying how many there are, the second may tell.
        let ask_second = || visible(&(profile.is_on_device()).then(|| open(1))?);
        let Some(count) = visible(&opened[0]).or_else(ask_second) else {
            return Ok(vec![Ok(opened.remove(0)?)]);
        };
        std::thread::scope(|scope| {
            let opening: Vec<_> = (1..count).map(|ordinal| scope.spawn(move || open(ordinal))).collect();
            let joined = opening.into_iter().map(|thread| thread.join());
            opened.extend(joined.map(|opened| opened.unwrap_or_else(|panic| std::panic::resume_unwind(panic))));
        });

        // A first call that fails casts doubt on a new profile, but not if it passes on another card.
        if profile.verified != Verified::Hardware && opened.iter().any(Result::is_ok) {
            for (ordinal, failed) in opened.iter_mut().enumerate().filter(|(_, opened)| opened.is_err()) {
                *failed = open_with(true, ordinal);
            }
        }
        Ok(opened)
    }
}

/// How many devices the library's runtime sees. Each runtime says so too when one fails to open.
fn visible(opened: &Opened) -> Option<usize> {
    match opened {
        Ok(target) => Some(target.record.device.as_ref().map_or(1, |device| device.visible)),
        Err(unopened) => unopened.visible,
    }
}

/// Gives each target a name of its own. A device that does not open is never passed over, and
/// keeps its number, so that the others' names do not shift.
pub fn add_targets(vendor: &str, on_each: Vec<Opened>, targets: &mut Vec<Target>, absences: &mut Vec<Absence>) {
    let mut dead = 0;
    for (ordinal, opened) in on_each.into_iter().enumerate() {
        match opened {
            Ok(mut target) => {
                let twins = targets.iter().filter(|other| other.record.label() == target.record.label()).count();
                target.record.number_from(twins + dead, |name| targets.iter().any(|other| other.record.name == name));
                targets.push(target);
            }
            Err(Unopened { reason, .. }) => {
                absences.push(Absence { vendor: format!("{vendor} on device {ordinal}"), reason, required: true });
                dead += 1;
            }
        }
    }
}
