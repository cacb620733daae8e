//! Hierarchical fair queueing: tokens share the workers, a token's addresses share its part, and an address's
//! connections share that.
//!
//! At each level the next job goes to the group that holds the fewest workers. Between equals it is
//! worst-case fair weighted fair queueing (WF²Q) on the workers' time: of the groups that are not ahead
//! of their share, the one whose next job should end first. A connection's own jobs run in order.

use std::collections::{HashMap, VecDeque};

use super::ClientId;

/// Where clients cannot be told apart, a job gives way to one that costs less by this factor.
const MUCH_SMALLER: usize = 4;

#[derive(Clone, Copy)]
pub(super) struct Waiting {
    /// Counts up in order of arrival.
    pub(super) id: u64,
    pub(super) client: ClientId,
    /// A guess at the job's time, in bytes of source.
    pub(super) cost: usize,
    pub(super) is_refusable: bool,
}

/// A group exists only while it has jobs.
#[derive(Default)]
pub(super) struct Group {
    members: HashMap<u128, Group>,
    /// Only a connection has these.
    jobs: VecDeque<Waiting>,
    running: usize,
    waiting: usize,
    /// How many of the waiting jobs may be refused.
    refusable: usize,
    /// The seconds that the group has had, counted from its parent's clock when it came.
    served: f64,
    /// The seconds that each member would have had by now, with equal shares.
    clock: f64,
}

impl Group {
    pub(super) fn add(&mut self, job: Waiting) {
        self.along(&job.client, &mut |group, is_connection| {
            group.waiting += 1;
            group.refusable += usize::from(job.is_refusable);
            if is_connection {
                group.jobs.push_back(job);
            }
        });
    }

    pub(super) fn remove(&mut self, job: &Waiting) {
        self.dequeue(job, 0);
    }

    pub(super) fn start_next(&mut self, seconds_per_cost: f64) -> Option<Waiting> {
        let job = self.next(seconds_per_cost)?;
        self.dequeue(&job, 1);
        Some(job)
    }

    pub(super) fn finish(&mut self, job: &Waiting, seconds: f64) {
        self.along(&job.client, &mut |group, _| {
            group.running -= 1;
            group.served += seconds;
            group.clock += seconds / group.members.len().max(1) as f64;
        });
    }

    /// The waiting job that should give its place in a full queue to `job`, if any should.
    pub(super) fn displaced_by(&self, job: &Waiting) -> Option<Waiting> {
        let mut group = self;
        for (level, name) in job.client.iter().enumerate() {
            let (own, greediest) = (group.members.get(name), group.greediest()?);
            if greediest.refusable > own.map_or(0, |it| it.refusable) + 1 {
                return greediest.newest_refusable();
            }
            if level + 1 < job.client.len() {
                group = own?;
            }
        }
        let candidates = group.members.values().filter_map(Self::newest_refusable);
        let costliest = candidates.max_by_key(|it| (it.cost, it.id))?;
        (costliest.cost > MUCH_SMALLER * job.cost).then_some(costliest)
    }

    fn greediest(&self) -> Option<&Self> {
        self.members.values().max_by_key(|it| it.refusable)
    }

    fn newest_refusable(&self) -> Option<Waiting> {
        match self.greediest() {
            Some(member) => member.newest_refusable(),
            None => self.jobs.iter().rfind(|it| it.is_refusable).copied(),
        }
    }

    fn next(&mut self, seconds_per_cost: f64) -> Option<Waiting> {
        if let Some(job) = self.jobs.front() {
            return Some(*job);
        }
        let waiting = self.members.values().filter(|it| it.waiting > 0);
        let least_served = waiting.map(|it| it.served).min_by(f64::total_cmp)?;
        self.clock = self.clock.max(least_served);
        let rank = |member: &&mut Self| {
            let (cost, id) = member.jobs.front().map_or((0, 0), |it| (it.cost, it.id));
            let end = member.served + cost as f64 * seconds_per_cost;
            // The bits of floats that are not negative are in the floats' order.
            let is_ahead = member.served > self.clock;
            (member.running, is_ahead, end.to_bits(), id)
        };
        let waiting = self.members.values_mut().filter(|it| it.waiting > 0);
        waiting.min_by_key(rank)?.next(seconds_per_cost)
    }

    fn dequeue(&mut self, job: &Waiting, started: usize) {
        self.along(&job.client, &mut |group, _| {
            group.running += started;
            group.waiting -= 1;
            group.refusable -= usize::from(job.is_refusable);
            if let Ok(position) = group.jobs.binary_search_by_key(&job.id, |it| it.id) {
                group.jobs.remove(position);
            }
        });
    }

    /// Changes each group from this one down to the connection, and drops those that are left without jobs.
    fn along(&mut self, path: &[u128], change: &mut impl FnMut(&mut Self, bool)) {
        change(self, path.is_empty());
        let Some((name, rest)) = path.split_first() else {
            return;
        };
        let member = self.members.entry(*name).or_insert_with(|| Self {
            served: self.clock,
            ..Self::default()
        });
        member.along(rest, change);
        if member.running + member.waiting == 0 {
            self.members.remove(name);
        }
    }
}
