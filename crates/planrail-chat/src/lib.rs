//! Live plan cards for Telegram, Feishu, Slack and Discord.
