//! Who a user id is, remembered so that most questions cost no look-up.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::Workspace;
use super::api::{Patience, Person, SlackError};
use crate::limits;

#[derive(Default)]
pub struct People(Mutex<HashMap<String, (Instant, Arc<Person>)>>);

impl People {
    fn fresh(&self) -> MutexGuard<'_, HashMap<String, (Instant, Arc<Person>)>> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        known.retain(|_, (fetched, _)| fetched.elapsed() < limits::PERSON_CACHE_TIME);
        known
    }
}

impl Workspace {
    pub(super) async fn person(&self, id: &str, patience: Duration) -> Result<Arc<Person>, SlackError> {
        if let Some((_, person)) = self.people.fresh().get(id) {
            return Ok(person.clone());
        }
        let person = Arc::new(Patience::new(patience).retry(|| self.client.person(id)).await?);
        self.people.fresh().insert(id.into(), (Instant::now(), person.clone()));
        Ok(person)
    }
}
