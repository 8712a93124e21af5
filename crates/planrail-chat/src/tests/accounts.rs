//! Credentials are found as the gateway finds them.

use serde_json::{Value, json};

use crate::{Accounts, Missing};

fn read(channels: Value) -> Accounts {
    Accounts::read_with(&channels, &|name| name.ends_with("_BOT_TOKEN").then(|| format!("0:{name}")))
}

fn secret(accounts: &Accounts, channel: &str, named: Option<&str>) -> Result<String, Missing> {
    accounts.get(channel, &accounts.id(channel, named)).map(|account| account.secret.clone())
}

#[test]
fn a_file_beats_a_value_and_a_value_beats_the_variable() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "\u{feff}1:file\r\n").unwrap();
    let token = |telegram| secret(&read(json!({"telegram": telegram})), "telegram", Some("default"));
    assert_eq!(token(json!({"tokenFile": file.path(), "botToken": "2:value"})).unwrap(), "1:file");
    assert_eq!(token(json!({"botToken": " 2:value "})).unwrap(), "2:value");
    assert_eq!(token(json!({"botToken": ""})).unwrap(), "0:TELEGRAM_BOT_TOKEN");
    assert_eq!(token(json!({"botToken": "${MY_BOT_TOKEN}"})).unwrap(), "0:MY_BOT_TOKEN");
    let lost = token(json!({"tokenFile": file.path().join("gone"), "botToken": "2:value"}));
    assert!(matches!(lost, Err(Missing::File { .. })));
    assert_eq!(token(json!({"botToken": {"source": "env", "id": "X"}})), Err(Missing::Reference("botToken")));
}

#[test]
fn an_account_never_borrows_another_s_credentials() {
    let listed = json!({"Ops Bot": {"botToken": "ops"}, "bare": {}, "off": {"botToken": "off", "enabled": false}});
    let accounts = read(json!({"slack": {"defaultAccount": "ops-bot", "accounts": listed}}));
    assert_eq!(secret(&accounts, "slack", Some("ops-bot")).unwrap(), "ops");
    assert_eq!(secret(&accounts, "slack", None).unwrap(), "ops");
    assert_eq!(secret(&accounts, "slack", Some("bare")), Err(Missing::Setting("botToken")));
    assert_eq!(secret(&accounts, "slack", Some("off")), Err(Missing::Account));
    assert_eq!(secret(&accounts, "slack", Some("unknown")), Err(Missing::Account));
}

#[test]
fn an_account_inherits_the_channel_s_address_and_proxy() {
    let app = |domain: Value| json!({"appId": "cli_1", "appSecret": "s", "domain": domain});
    let apps = json!({"a": app(Value::Null), "b": app("feishu".into()), "c": app("https://open.corp.example/".into())});
    let accounts = read(json!({
        "telegram": {"apiRoot": "https://tg.example/bot1:x/", "proxy": "socks5://p.example", "accounts": {"a": {"botToken": "1:x"}}},
        "feishu": {"domain": "lark", "accounts": apps},
    }));
    let root = |channel, id| accounts.get(channel, id).map(|account| account.root.clone()).unwrap();
    assert_eq!(root("telegram", "a"), "https://tg.example");
    assert_eq!(
        accounts.get("telegram", "a").map(|account| account.proxy.clone()),
        Ok(Some("socks5://p.example".into()))
    );
    let roots = ["https://open.larksuite.com", "https://open.feishu.cn", "https://open.corp.example"];
    assert_eq!(["a", "b", "c"].map(|id| root("feishu", id)), roots);
    assert_eq!(accounts.list().filter(|(channel, ..)| *channel == "feishu").count(), 3);
}

#[test]
fn a_slack_account_that_posts_as_a_person_uses_that_person_s_token() {
    let listed = json!({"me": {"userToken": "me"}, "bot": {"postAs": "bot", "botToken": "bot", "userToken": "reader"}, "bare": {"botToken": "bot"}});
    let accounts = read(json!({"slack": {"postAs": "user", "accounts": listed}}));
    assert_eq!(secret(&accounts, "slack", Some("me")).unwrap(), "me");
    assert_eq!(secret(&accounts, "slack", Some("bot")).unwrap(), "bot");
    assert_eq!(secret(&accounts, "slack", Some("bare")), Err(Missing::Setting("userToken")));
    let from_variable = |name: &str| (name == "SLACK_USER_TOKEN").then(|| "variable".to_owned());
    let accounts = Accounts::read_with(&json!({"slack": {"postAs": "user"}}), &from_variable);
    assert_eq!(secret(&accounts, "slack", None).unwrap(), "variable");
}

#[test]
fn any_config_is_read_and_no_secret_is_printed() {
    for channels in
        [Value::Null, json!([]), json!({"telegram": 1, "feishu": {"accounts": [1]}, "slack": {"accounts": {"a": 1}}})]
    {
        assert!(!format!("{:?}", read(channels)).contains("BOT_TOKEN"));
    }
}
