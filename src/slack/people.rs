//! Who a user id is and who is in a group, remembered so that most questions cost no look-up.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::Workspace;
use super::api::{Patience, Person, SlackError};
use crate::limits;

#[derive(Default)]
pub struct People {
    users: Known<Person>,
    groups: Known<Vec<String>>,
}

#[derive(Default)]
struct Known<T>(Mutex<HashMap<String, (Instant, Arc<T>)>>);

impl<T> Known<T> {
    async fn get(&self, id: &str, fetch: impl Future<Output = Result<T, SlackError>>) -> Result<Arc<T>, SlackError> {
        if let Some((_, known)) = self.fresh().get(id) {
            return Ok(known.clone());
        }
        let fetched = Arc::new(fetch.await?);
        self.fresh().insert(id.into(), (Instant::now(), fetched.clone()));
        Ok(fetched)
    }

    fn fresh(&self) -> MutexGuard<'_, HashMap<String, (Instant, Arc<T>)>> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        known.retain(|_, (fetched, _)| fetched.elapsed() < limits::PERSON_CACHE_TIME);
        known
    }
}

impl Workspace {
    pub(super) async fn person(&self, id: &str, patience: Duration) -> Result<Arc<Person>, SlackError> {
        self.people.users.get(id, Patience::new(patience).retry(|| self.client.person(id))).await
    }

    pub(super) async fn members(&self, group: &str) -> Result<Arc<Vec<String>>, SlackError> {
        self.people.groups.get(group, Patience::new(limits::SLACK_PATIENCE).retry(|| self.client.members(group))).await
    }
}
