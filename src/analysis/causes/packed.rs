//! The features of every point in a few dozen bytes, so that a run is parsed once however often its points are tried.

use super::encoder::Row;
use smallvec::SmallVec;
use std::collections::BTreeMap;

/// How a point takes part in a pool `P` of points that are compared with each other. A member has a kind `K` of
/// failure to explain, and a note `N`. A contrast, such as a passing point, is what the members must differ from.
pub enum Membership<P, K, N> {
    Member(P, K, N),
    Contrast(P),
}

/// A point's key, its row, and the role of each of its parts.
type Packed = ([u8; 8], Row, SmallVec<[u32; 4]>);

pub struct PackedPoints<P, K, N> {
    bytes: Vec<u8>,
    /// A pool, with the kind if the part is a member.
    roles: Vec<(P, Option<K>)>,
    places: BTreeMap<(P, Option<K>), u32>,
    /// The members' notes, in order.
    notes: Vec<N>,
}

impl<P: Clone + Ord, K: Clone + Ord, N: Clone> PackedPoints<P, K, N> {
    pub fn new() -> Self {
        Self { bytes: Vec::new(), roles: Vec::new(), places: BTreeMap::new(), notes: Vec::new() }
    }

    pub fn push(&mut self, key: u64, row: Row, parts: &[Membership<P, K, N>]) {
        let place = |part: &Membership<P, K, N>| {
            let role = match part {
                Membership::Member(pool, kind, note) => {
                    self.notes.push(note.clone());
                    (pool.clone(), Some(kind.clone()))
                }
                Membership::Contrast(pool) => (pool.clone(), None),
            };
            *self.places.entry(role).or_insert_with_key(|role| {
                self.roles.push(role.clone());
                self.roles.len() as u32 - 1
            })
        };
        let packed: Packed = (key.to_le_bytes(), row, parts.iter().map(place).collect());
        postcard::to_io(&packed, &mut self.bytes).expect("a vector takes any bytes");
    }

    /// Visits each part of each point, with the point's key and row.
    pub fn for_each(&self, mut visit: impl FnMut(u64, &Row, Membership<&P, &K, &N>)) {
        let (mut rest, mut notes) = (&self.bytes[..], self.notes.iter());
        while !rest.is_empty() {
            let ((key, row, places), later): (Packed, _) = postcard::take_from_bytes(rest).expect("`push` wrote it");
            rest = later;
            for place in places {
                let part = match &self.roles[place as usize] {
                    (pool, Some(kind)) => Membership::Member(pool, kind, notes.next().expect("each member has a note")),
                    (pool, None) => Membership::Contrast(pool),
                };
                visit(u64::from_le_bytes(key), &row, part);
            }
        }
    }
}
