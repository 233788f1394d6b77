//! Tells a transcript's format from the keys of its first records.

use std::fmt;

use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Serialize};

use super::json::{self, Text};
use crate::response::Agent;

/// How a file is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Format {
    /// One record a line.
    Lines(Agent),
    /// One Gemini CLI session, spread over the lines of the file.
    GeminiDocument,
}

/// The format of the file that starts with `head`, if a record there gives it away.
pub(crate) fn format(head: &[u8]) -> Option<Format> {
    let head = json::trim(head);
    let starts = std::iter::once(0).chain(memchr::memchr_iter(b'\n', head).map(|end| end + 1));
    starts.take(1000).find_map(|start| {
        let mut agent = None;
        // The head may end inside the record: the keys before that point still count.
        let _ =
            serde_json::Deserializer::from_slice(&head[start..]).deserialize_map(Keys(&mut agent));
        let first_line = memchr::memchr(b'\n', head).map(|end| head[..end].trim_ascii());
        let spread = start == 0 && first_line.is_some_and(|line| !line.ends_with(b"}"));
        Some(match agent? {
            Agent::Gemini if spread => Format::GeminiDocument,
            agent => Format::Lines(agent),
        })
    })
}

struct Keys<'a>(&'a mut Option<Agent>);

impl<'de> Visitor<'de> for Keys<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a record")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let (mut session, mut typed) = (false, false);
        while let Some(Text(key)) = map.next_key()? {
            *self.0 = match &*key {
                "payload" => Some(Agent::Codex),
                "projectHash" | "tokens" => Some(Agent::Gemini),
                "messages" if session => Some(Agent::Gemini),
                "parentUuid" | "isSidechain" | "leafUuid" | "messageId" => Some(Agent::Claude),
                _ => None,
            };
            if self.0.is_some() {
                return Ok(());
            }
            session |= key == "sessionId";
            if key == "type" {
                typed = true;
                if map.next_value::<Text<'_>>()?.0 == "assistant" {
                    *self.0 = Some(Agent::Claude);
                    return Ok(());
                }
            } else {
                map.next_value::<IgnoredAny>()?;
            }
        }
        *self.0 = (session && typed).then_some(Agent::Claude);
        Ok(())
    }
}
