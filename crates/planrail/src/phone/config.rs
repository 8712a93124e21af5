//! The `[phone]` table of `config.toml`. No message here quotes a value, because any of them may be a misplaced token.

use std::fs::Metadata;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use planrail_chat::phone::{Bot, Chat, Mistake, Phone, Wishes};
use planrail_core::Timestamp;
use planrail_core::plan::{Display, Language, Refresh};
use planrail_core::text::brief;
use toml_edit::{Document, Item, TableLike, Value};

use super::Problem;
use super::desk::Desk;
use super::token::{Token, could_be_token};

const TABLE: &str = "phone";
const KEYS: [&str; 13] = [
    "service",
    "chat",
    "token_file",
    "token_env",
    "app_id",
    "thread",
    "enabled",
    "notice_delay",
    "language",
    "refresh",
    "feishu_monthly_ticks",
    "proxy",
    "api_url",
];
const NOTICE_DELAY: u32 = 10;
const LONGEST_NOTICE_DELAY: u32 = 60 * 60;
/// A third of a gateway's, which may be spending the same quota.
const FEISHU_MONTHLY_TICKS: u32 = 1_000;
const MAX_BYTES: u64 = 1 << 20;

pub struct Config {
    pub chat: Chat,
    pub token: Token,
    pub wishes: Wishes,
    bot: Bot,
}

impl Config {
    /// With the token as this process finds it.
    pub fn phone(&self) -> Result<Arc<Phone>, Problem> {
        let phone = Phone::new(self.chat.clone(), &self.bot, &self.token.read()?, self.wishes);
        phone.map(Arc::new).map_err(|missing| Problem::new(missing.to_string(), "Correct it in config.toml."))
    }
}

/// `None` when the phone is off.
pub fn read(desk: &Desk) -> Result<Option<Config>, Problem> {
    let path = desk.config();
    let unreadable = |cause: &dyn std::fmt::Display| {
        Problem::new(
            format!("{} cannot be read ({cause})", path.display()),
            "Make it a text file in UTF-8 that you may read.",
        )
    };
    let file = match path.metadata() {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        Ok(file) if !file.is_file() || file.len() > MAX_BYTES => return Err(unreadable(&"it is no small plain file")),
        file => file.map_err(|error| unreadable(&error))?,
    };
    let text = std::fs::read_to_string(&path).map_err(|error| unreadable(&error))?;
    let since = path.symlink_metadata().iter().chain([&file]).map(put_in_place).max().unwrap_or(SystemTime::UNIX_EPOCH);
    // A date in the future would keep every plan out. This one is the same at each reading.
    let since = if since > SystemTime::now() + Duration::from_secs(1) { start_of_hour() } else { since.into() };
    parse(&text, &desk.home, since)
        .map_err(|Problem { text, fix }| Problem { text: format!("{}: {text}", path.display()), fix })
}

/// Unlike the time of the last edit, this also moves when a file is renamed, or copied with its dates.
#[cfg(unix)]
fn put_in_place(file: &Metadata) -> SystemTime {
    use std::os::unix::fs::MetadataExt;
    SystemTime::UNIX_EPOCH + Duration::new(file.ctime().max(0) as u64, file.ctime_nsec() as u32)
}

#[cfg(not(unix))]
fn put_in_place(file: &Metadata) -> SystemTime {
    file.modified().into_iter().chain(file.created()).max().unwrap_or(SystemTime::UNIX_EPOCH)
}

fn start_of_hour() -> Timestamp {
    let Timestamp(now) = planrail_store::now();
    Timestamp(now - now % 3_600_000)
}

fn parse(text: &str, home: &Path, since: Timestamp) -> Result<Option<Config>, Problem> {
    let document = Document::parse(text).map_err(|error| {
        let fix =
            r#"Write each setting once, as key = "value", with straight quotes. A Windows path takes 'single quotes'."#;
        Problem::new(format!("{}this is not TOML ({})", place(text, error.span()), brief(error.message(), 100)), fix)
    })?;
    let stray = document.iter().find(|(key, item)| *key != TABLE || !item.is_table_like());
    if let Some((key, item)) = stray {
        let at = place(text, document.key(key).and_then(|key| key.span()));
        return Err(match item.is_table_like() {
            true => Problem::new(format!("{at}there is no table {}", named(key)), "The only table is [phone]."),
            false => Problem::new(
                format!("{at}{} is outside [phone]", named(key)),
                "Put the line [phone] above the settings.",
            ),
        });
    }
    match document.get(TABLE).and_then(Item::as_table_like) {
        Some(table) => Table { table, text }.config(home, since),
        None => Ok(None),
    }
}

struct Table<'a> {
    table: &'a dyn TableLike,
    text: &'a str,
}

impl Table<'_> {
    fn config(&self, home: &Path, since: Timestamp) -> Result<Option<Config>, Problem> {
        if self.choice("enabled", &[("true", true), ("false", false)])? == Some(false) {
            return Ok(None);
        }
        if let Some((key, _)) = self.table.iter().find(|(key, _)| !KEYS.contains(key)) {
            return Err(self.unknown(key));
        }
        let (service, chat, thread) = (self.required("service")?, self.required("chat")?, self.text("thread")?);
        let chat = Chat::new(&service, &chat, thread.as_deref());
        let chat = chat.map_err(|Mistake { key, expected }| self.wrong(key, expected))?;
        let bot = Bot {
            app_id: chat.needs_app_id().then(|| self.required("app_id")).transpose()?,
            api_url: self.url("api_url", &["https", "http"])?,
            proxy: self.url("proxy", &["http", "https", "socks5", "socks5h"])?,
        };
        let refreshes =
            [("auto", Refresh::Auto), ("every-second", Refresh::EverySecond), ("changes", Refresh::Changes)];
        let languages = [("auto", None), ("en", Some(Language::En)), ("zh", Some(Language::Zh))];
        let display = Display {
            language: self.choice("language", &languages)?.flatten(),
            refresh: self.choice("refresh", &refreshes)?.unwrap_or_default(),
        };
        let notice_delay = self.number("notice_delay", LONGEST_NOTICE_DELAY, "seconds")?.unwrap_or(NOTICE_DELAY);
        let wishes = Wishes {
            since,
            display,
            notice_delay: Duration::from_secs(notice_delay.into()),
            feishu_monthly_ticks: self
                .number("feishu_monthly_ticks", u32::MAX, "edits")?
                .unwrap_or(FEISHU_MONTHLY_TICKS),
        };
        Ok(Some(Config { chat, token: self.token(home)?, wishes, bot }))
    }

    fn token(&self, home: &Path) -> Result<Token, Problem> {
        let variable = self.text("token_env")?.map(|name| name.trim_matches(['$', '{', '}', '%']).to_owned());
        let is_name = |name: &String| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if !variable.iter().all(is_name) {
            return Err(self.wrong("token_env", "the name of the variable that holds the token, not the token"));
        }
        let file = self.text("token_file")?.map(|path| in_full(&path, home));
        if variable.is_none() && file.is_none() {
            let fix =
                "Save the bot's token in a file, and name that in `token_file`. Or name a variable in `token_env`.";
            return Err(Problem::new("[phone] does not say where the token is", fix));
        }
        Ok(Token { variable, file })
    }

    /// A number counts as it was written, since a chat's id is one and a Slack thread's looks like one.
    fn text(&self, key: &str) -> Result<Option<String>, Problem> {
        let Some(item) = self.table.get(key) else { return Ok(None) };
        let text = match item.as_value() {
            Some(Value::String(text)) => text.value().trim().to_owned(),
            Some(Value::Integer(number)) => number.value().to_string(),
            Some(value @ (Value::Float(_) | Value::Boolean(_))) => {
                self.text[value.span().unwrap_or_default()].to_owned()
            }
            _ => return Err(self.wrong(key, "one value")),
        };
        Ok(Some(text).filter(|text| !text.is_empty()))
    }

    fn required(&self, key: &str) -> Result<String, Problem> {
        let missing =
            || Problem::new(format!("[phone] has no `{key}`"), format!(r#"Add the line {key} = "…" under [phone]."#));
        self.text(key)?.ok_or_else(missing)
    }

    fn choice<T: Copy>(&self, key: &str, choices: &[(&str, T)]) -> Result<Option<T>, Problem> {
        let Some(text) = self.text(key)? else { return Ok(None) };
        let chosen = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(&text));
        let names = || Vec::from_iter(choices.iter().map(|(name, _)| *name)).join(", ");
        chosen.map(|(_, value)| Some(*value)).ok_or_else(|| self.wrong(key, &format!("one of {}", names())))
    }

    fn number(&self, key: &str, most: u32, unit: &str) -> Result<Option<u32>, Problem> {
        let wrong = || self.wrong(key, &format!("a whole number of {unit}, from 0 to {most}"));
        self.text(key)?.map(|text| text.parse().ok().filter(|number| *number <= most).ok_or_else(wrong)).transpose()
    }

    fn url(&self, key: &str, schemes: &[&str]) -> Result<Option<String>, Problem> {
        let url = self.text(key)?;
        let is_url = |url: &String| {
            url.split_once("://").is_some_and(|(scheme, rest)| schemes.contains(&scheme) && !rest.is_empty())
        };
        match url.iter().all(is_url) {
            true => Ok(url),
            false => Err(self.wrong(key, &format!("an address that begins with {}://", schemes.join(":// or ")))),
        }
    }

    fn wrong(&self, key: &str, expected: &str) -> Problem {
        Problem::new(format!("{}`{key}` has the wrong form", self.place_of(key)), format!("Make it {expected}."))
    }

    fn unknown(&self, key: &str) -> Problem {
        let plain = key.to_lowercase().replace(['-', '_'], "");
        let likeness = |known: &&str| strsim::jaro_winkler(&plain, &known.replace('_', ""));
        let nearest = KEYS.into_iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
        let fix = match nearest.filter(|known| likeness(known) > 0.85) {
            _ if plain.ends_with("token") || plain.ends_with("secret") => {
                "Keep the token out of this file: name a file in `token_file`, or a variable in `token_env`.".to_owned()
            }
            Some(known) => format!("Write `{known}`, if that is what was meant."),
            None => format!("Remove it. The keys are {}.", KEYS.join(", ")),
        };
        Problem::new(format!("{}[phone] has no key {}", self.place_of(key), named(key)), fix)
    }

    fn place_of(&self, key: &str) -> String {
        place(self.text, self.table.key(key).and_then(|key| key.span()))
    }
}

/// "line 3: ".
fn place(text: &str, span: Option<std::ops::Range<usize>>) -> String {
    let line = |start| text.bytes().take(start).filter(|byte| *byte == b'\n').count() + 1;
    span.map(|span| format!("line {}: ", line(span.start))).unwrap_or_default()
}

fn named(key: &str) -> String {
    format!("`{}`", if could_be_token(key) { "…".to_owned() } else { brief(key, 40) })
}

/// Agents start in all sorts of folders, so a relative path is from the config's own.
fn in_full(path: &str, home: &Path) -> PathBuf {
    let in_own_folder = ["~", "$HOME"].iter().find_map(|prefix| Path::new(path).strip_prefix(prefix).ok());
    in_own_folder.zip(std::env::home_dir()).map_or_else(|| home.join(path), |(rest, own)| own.join(rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    const CLEAN: &str = "[phone]\nservice = \"telegram\"\nchat = \"-1001\"\ntoken_file = \"token\"\n";

    fn parsed(text: &str) -> Result<Option<Config>, Problem> {
        parse(text, Path::new("/home"), Timestamp(0))
    }

    #[test]
    fn a_config_is_read_as_people_write_it() {
        let variants = [
            CLEAN.to_owned(),
            format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")),
            CLEAN.replace("\"-1001\"", "-1001 # the team"),
            CLEAN.replace("\"telegram\"", "' Telegram '"),
            "phone = { service = 'telegram', chat = -1_001, token_file = '/home/token', enabled = true }".to_owned(),
        ];
        for text in variants {
            let config = parsed(&text).unwrap().unwrap();
            assert_eq!(config.chat, Chat::new("telegram", "-1001", None).unwrap(), "{text}");
            assert_eq!(config.token, Token { variable: None, file: Some("/home/token".into()) }, "{text}");
        }
    }

    #[test]
    fn a_slack_thread_keeps_its_last_zeros_without_quotes() {
        let text = "\u{feff}[phone]\nservice = 'slack'\nchat = 'C1'\nthread = 1712345678.000100\ntoken_env = '${BOT}'";
        let config = parsed(text).unwrap().unwrap();
        assert_eq!(config.chat, Chat::new("slack", "C1", Some("1712345678.000100")).unwrap());
        assert_eq!(config.token.variable.as_deref(), Some("BOT"));
    }

    #[test]
    fn a_tilde_is_the_users_folder() {
        let config = parsed(&CLEAN.replace("\"token\"", "'~/a/token'")).unwrap().unwrap();
        assert_eq!(config.token.file, Some(std::env::home_dir().unwrap().join("a/token")));
    }

    #[test]
    fn it_is_off_without_the_table_or_when_told() {
        for text in ["", "# [phone]\n", "[phone]\nenabled = false\nchatt = 1"] {
            assert!(parsed(text).unwrap().is_none(), "{text}");
        }
    }

    #[test]
    fn a_mistake_is_named_with_its_line_and_fix_and_no_value_is_quoted() {
        let with = |line: &str| format!("{CLEAN}{line}");
        let cases = [
            (CLEAN.replace("chat", "chat_id"), "line 3: [phone] has no key `chat_id`", "Write `chat`"),
            (CLEAN.replace("token_file", "tokenFile"), "line 4: [phone] has no key `tokenFile`", "`token_file`"),
            (with("colour = 1"), "line 5: [phone] has no key `colour`", "The keys are service"),
            (with("bot_token = '1:hush'"), "line 5: [phone] has no key `bot_token`", "Keep the token out"),
            (with("token = 1:hush"), "line 5: this is not TOML", "key = \"value\""),
            (with("token_env = '1:hush'"), "line 5: `token_env` has the wrong form", "not the token"),
            (with("proxy = 'me:hush@proxy'"), "line 5: `proxy` has the wrong form", "http://"),
            (with("notice_delay = -1"), "line 5: `notice_delay` has the wrong form", "seconds"),
            (with("refresh = 'often'"), "line 5: `refresh` has the wrong form", "auto, every-second, changes"),
            (with("thread = [1]"), "line 5: `thread` has the wrong form", "one value"),
            (CLEAN.replace("-1001", "1:hush"), "line 3: `chat` has the wrong form", "123456789"),
            (CLEAN.replace("telegram", "slack"), "line 3: `chat` has the wrong form", "C0123456789"),
            (CLEAN.replace("telegram", "telegrm"), "line 2: `service` has the wrong form", "\"telegram\""),
            (CLEAN.replace("telegram", "lark").replace("-1001", "oc_1"), "[phone] has no `app_id`", "app_id ="),
            (CLEAN.replace("\"token\"", r#""C:\Users\me""#), "line 4: this is not TOML", "single quotes"),
            (CLEAN.replace("[phone]", "[Phone]"), "line 1: there is no table `Phone`", "[phone]"),
            (CLEAN.replace("[phone]\n", ""), "line 1: `service` is outside [phone]", "above"),
            (CLEAN.replace("token_file", "#"), "[phone] does not say where the token is", "`token_env`"),
        ];
        for (config, expected_text, expected_fix) in cases {
            let Err(Problem { text, fix }) = parsed(&config) else { panic!("accepted:\n{config}") };
            assert!(text.starts_with(expected_text) && fix.contains(expected_fix), "{text}\n{fix}\nfor\n{config}");
            assert!(!format!("{text}{fix}").contains("hush"), "{text}");
        }
    }
}
