//! A session's modes. ACP has two ways to offer them: `modes`, and a config option of the category `mode`.

use serde_json::{Value, json};

use crate::json::{self, Json};

#[derive(Debug, Default)]
pub struct Modes {
    pub available: Vec<Mode>,
    pub current: Option<String>,
    /// The config option that sets the mode, if the agent has no `modes`.
    option: Option<String>,
}

#[derive(Debug)]
pub struct Mode {
    pub id: String,
    pub name: String,
}

impl Modes {
    /// From the answer that opens a session.
    pub(super) fn offered(session: Json<'_>) -> Modes {
        let text = |value: Json<'_>| value.as_str().map(String::from);
        let list = |modes: Json<'_>, id| {
            let mode = |mode: Json<'_>| Some(Mode { id: text(mode.get(id))?, name: text(mode.get("name"))? });
            json::list(modes).iter().filter_map(mode).collect()
        };
        match (session.get("modes"), mode_option(session)) {
            (modes, Some(option)) if modes.is_null() => Modes {
                available: list(option.get("options"), "value"),
                current: text(option.get("currentValue")),
                option: text(option.get("id")),
            },
            (modes, _) => Modes {
                available: list(modes.get("availableModes"), "id"),
                current: text(modes.get("currentModeId")),
                option: None,
            },
        }
    }

    pub(super) fn update(&mut self, kind: &str, update: Json<'_>) {
        let told = match kind {
            "current_mode_update" => update.get("currentModeId").as_str(),
            "config_option_update" => mode_option(update).and_then(|option| option.get("currentValue").as_str()),
            _ => None,
        };
        self.current = told.map(Into::into).or(self.current.take());
    }

    /// The method and parameters that switch to `mode`.
    pub(super) fn request(&self, session: &str, mode: &str) -> (&'static str, Value) {
        match &self.option {
            Some(option) => {
                ("session/set_config_option", json!({"sessionId": session, "configId": option, "value": mode}))
            }
            None => ("session/set_mode", json!({"sessionId": session, "modeId": mode})),
        }
    }

    /// The mode that a client's request switches to, if it does.
    pub(super) fn asked_for(&self, method: &str, params: Json<'_>) -> Option<String> {
        let is_mode = params.get("configId").as_str() == Some(self.option.as_deref().unwrap_or("mode"));
        let mode = match method {
            "session/set_mode" => params.get("modeId"),
            "session/set_config_option" if is_mode => params.get("value"),
            _ => return None,
        };
        mode.as_str().map(Into::into)
    }
}

fn mode_option(fields: Json<'_>) -> Option<Json<'_>> {
    json::list(fields.get("configOptions")).iter().find(|option| option.get("category").as_str() == Some("mode"))
}
