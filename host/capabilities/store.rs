//! A rule's private key-value store. One run of a rule is one transaction.

use std::{
    collections::BTreeMap,
    fs::File,
    path::{Path, PathBuf},
    time::Instant,
};

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use crate::{
    system::{
        disk::{
            Sync, {self},
        },
        tidy,
    },
    text,
    text::units::Size,
};

/// For each scope.
const QUOTA: Size = Size::mib(1);
const KEPT_CONVERSATIONS: usize = 500;

#[derive(Default, Serialize, Deserialize)]
struct Table {
    entries: BTreeMap<String, String>,
    #[serde(skip)]
    size: usize,
    #[serde(skip)]
    changed: bool,
}

#[derive(Default)]
pub struct Transaction {
    /// `None` for a store that starts empty and is thrown away.
    folder: Option<(PathBuf, File)>,
    /// By conversation; `None` is the lasting one.
    tables: BTreeMap<Option<String>, Table>,
}

fn weight(key: &str, value: &str) -> usize {
    key.len() + value.len() + 16
}

fn file(folder: &Path, conversation: Option<&str>) -> PathBuf {
    match conversation {
        Some(id) => folder
            .join("conversations")
            .join(format!("{:.32}.json", text::sha256(id))),
        None => folder.join("lasting.json"),
    }
}

impl Transaction {
    /// Waits until no other call of the rule has its store open.
    pub fn begin(folder: PathBuf, deadline: Instant) -> Result<Self> {
        let lock = disk::lock(&folder.join("store"), deadline)?;
        Ok(Self {
            folder: Some((folder, lock)),
            ..Self::default()
        })
    }

    fn table(&mut self, conversation: Option<&str>) -> Result<&mut Table> {
        let key = conversation.map(str::to_owned);
        if !self.tables.contains_key(&key) {
            let stored = self
                .folder
                .as_ref()
                .map(|(folder, _)| disk::load_json::<Table>(&file(folder, conversation)));
            let table = stored.transpose()?.flatten().unwrap_or_default();
            self.tables.insert(
                key.clone(),
                Table {
                    size: table
                        .entries
                        .iter()
                        .map(|(key, value)| weight(key, value))
                        .sum(),
                    ..table
                },
            );
        }
        Ok(self.tables.entry(key).or_default())
    }

    pub fn get(&mut self, conversation: Option<&str>, key: &str) -> Result<Option<String>> {
        Ok(self.table(conversation)?.entries.get(key).cloned())
    }

    pub fn set(
        &mut self,
        conversation: Option<&str>,
        key: String,
        value: Option<String>,
    ) -> Result<()> {
        let table = self.table(conversation)?;
        table.changed = true;
        table.size -= table
            .entries
            .remove(&key)
            .map_or(0, |old| weight(&key, &old));
        if let Some(value) = value {
            table.size += weight(&key, &value);
            ensure!(
                table.size as u64 <= QUOTA.0,
                "its store is over the quota of {QUOTA}\nhint: have it remove keys that it no longer needs"
            );
            table.entries.insert(key, value);
        }
        Ok(())
    }

    pub fn commit(self) -> Result<()> {
        let Some((folder, _lock)) = &self.folder else {
            return Ok(());
        };
        for (conversation, table) in self.tables.iter().filter(|(_, table)| table.changed) {
            let path = file(folder, conversation.as_deref());
            if conversation.is_some() && !path.exists() {
                tidy::keep_newest(&folder.join("conversations"), KEPT_CONVERSATIONS);
            }
            disk::save_json(
                &path,
                table,
                if conversation.is_some() {
                    Sync::Skip
                } else {
                    Sync::Wait
                },
            )?;
        }
        Ok(())
    }
}
