//! Who waits for a message that cannot be parsed.

use serde_json::{Map, Value};

/// An `id` or a `method` is short. The rest of a longer field is not looked at.
const FIELD_BYTES: usize = 1024;

/// The `id` of a JSON-RPC message, and whether it has a `method`. They are found wherever they stand, in constant
/// memory, whatever is wrong inside the other fields.
#[derive(Clone, Debug, Default)]
pub struct Envelope {
    id: Option<Value>,
    has_method: bool,
    /// The outermost object's field that is being read.
    field: Vec<u8>,
    depth: usize,
    place: Place,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Place {
    #[default]
    Before,
    Structure,
    Text,
    Escape,
    /// The object has ended, or the line is not one: agents also print messages inside their logs.
    After,
}

impl Envelope {
    pub fn of(line: &[u8]) -> Envelope {
        let mut envelope = Envelope::default();
        envelope.scan(line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line));
        envelope
    }

    /// The id of a request, whose sender waits for an answer.
    pub fn request(&self) -> Option<&Value> {
        self.id.as_ref().filter(|_| self.has_method)
    }

    /// The id of the request that this message answers.
    pub fn response(&self) -> Option<&Value> {
        self.id.as_ref().filter(|_| !self.has_method)
    }

    pub fn is_notification(&self) -> bool {
        self.has_method && self.id.is_none()
    }

    pub(super) fn scan(&mut self, piece: &[u8]) {
        for &byte in piece {
            match (self.place, byte) {
                (Place::After, _) => return,
                (Place::Before, b'{') => {
                    (self.place, self.depth) = (Place::Structure, 1);
                    continue;
                }
                (Place::Before, _) if !byte.is_ascii_whitespace() => self.place = Place::After,
                (Place::Structure, b',' | b'}') if self.depth == 1 => {
                    self.end_field();
                    self.place = if byte == b'}' { Place::After } else { Place::Structure };
                    continue;
                }
                (Place::Structure, b'{' | b'[') => self.depth += 1,
                (Place::Structure, b'}' | b']') => self.depth = self.depth.saturating_sub(1),
                (Place::Structure, b'"') | (Place::Escape, _) => self.place = Place::Text,
                (Place::Text, b'"') => self.place = Place::Structure,
                (Place::Text, b'\\') => self.place = Place::Escape,
                _ => {}
            }
            if self.field.len() < FIELD_BYTES && !(self.field.is_empty() && byte.is_ascii_whitespace()) {
                self.field.push(byte);
            }
        }
    }

    fn end_field(&mut self) {
        self.has_method |= self.field.starts_with(b"\"method\"");
        if self.field.starts_with(b"\"id\"") {
            let object = super::parse::<Map<String, Value>>(&[b"{", &self.field[..], b"}"].concat());
            self.id = object.ok().and_then(|mut object| object.remove("id")).filter(|id| !id.is_null());
        }
        self.field.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_outermost_id_of_a_message_counts() {
        let request = |line: &[u8]| Envelope::of(line).request().cloned();
        let decoys = br#" {"params": {"id": 1, "a": ["}\\", "\"", 1e999]}, "method": "m", "id" : "a,}"}"#;
        assert_eq!(request(decoys), Some("a,}".into()));
        assert_eq!(request(b"\xef\xbb\xbf{\"id\":3,\"method\":\"m\",\"params\":[\"\xff"), Some(3.into()));
        assert_eq!(request(br#"Sending {"id": 1, "method": "m"}"#), None);
        assert!(Envelope::of(br#"{"method": "m", "params": {"id": 1}}"#).is_notification());
        assert_eq!(Envelope::of(br#"{"result": {"method": "m"}, "id": 2}"#).response(), Some(&2.into()));
    }
}
