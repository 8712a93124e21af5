//! Whether a reply ends in a question, in any script. It goes by marks and word endings, with no model.

use crate::layout::{abridge, ends_link, list_item};
use crate::words::{fold, is_emoji};

/// After a question, this much may follow as a sign-off, in Latin letters: "Let me know and I'll get started."
const SIGN_OFF: usize = 72;
/// Question marks after folding, the Greek one apart. The Spanish and Armenian ones stand before a sentence's end.
const MARKS: &[char] = &['?', '¿', '؟', '\u{37e}', '՞', '፧', '‽', '⁇', '⁈', '⁉', '﹖', '꘏', '᥅'];
/// What ends a sentence, after folding.
const STOPS: &[char] = &['.', '!', '?', '؟', '\u{37e}', '։', '።', '፧', '।', '۔'];

pub fn is_question(reply: &str) -> bool {
    let text = abridge(reply.trim());
    let mut room = SIGN_OFF;
    for line in own_lines(&text).into_iter().rev() {
        let folded = fold(line);
        let line = folded.trim();
        // Options follow their question, and may be long.
        let is_option = is_option(line) || folded.starts_with("  ");
        for sentence in without_code(line).split_inclusive(STOPS).rev() {
            if asks(sentence) {
                return true;
            }
            if !is_option {
                let Some(left) = room.checked_sub(width(sentence)) else { return false };
                room = left;
            }
        }
    }
    false
}

/// The lines that are not code, a block quote or a heading over what follows.
fn own_lines(text: &str) -> Vec<&str> {
    let is_fence = |line: &str| line.trim_start().starts_with("```") && line.matches("```").count() == 1;
    let mut fences_left = text.lines().filter(|line| is_fence(line)).count();
    let (mut lines, mut in_fence) = (Vec::new(), false);
    let last = text.lines().count();
    for (number, line) in (1..).zip(text.lines()) {
        if is_fence(line) {
            // A fence that never closes would hide a question after it.
            fences_left -= 1;
            in_fence = !in_fence && fences_left > 0;
        } else if !in_fence && !line.starts_with('>') && (number == last || !line.starts_with("##")) {
            lines.push(line);
        }
    }
    lines
}

/// "- keep", "2. keep", "**B)** keep", "② keep", "👉 keep"
fn is_option(line: &str) -> bool {
    let bare = line.trim_start_matches(['*', '_', '(', '[']);
    let mut chars = bare.chars();
    let (first, second) = (chars.next().unwrap_or(' '), chars.next().unwrap_or(' '));
    list_item(line).or(list_item(bare)).is_some()
        || first.is_alphanumeric() && matches!(second, '.' | ')' | ']' | ':' | ',' | '\u{fe0f}' | '\u{20e3}')
        || matches!(first, '①'..='⑳' | '・' | '·' | '+' | ',')
        || is_emoji(first)
        || ["option ", "方案", "选项"].iter().any(|word| bare.starts_with(word))
}

/// Leaves out code, links, tags, and quotations that the sentence goes on after.
fn without_code(line: &str) -> String {
    let mut text = line.to_owned();
    for (open, close) in [("`", '`'), ("</", '>'), ("[[", ']'), ("\"", '"')] {
        let mut from = 0;
        while let Some(start) = text[from..].find(open).map(|index| from + index) {
            let inside = start + open.len();
            let Some(end) = text[inside..].find(close).map(|index| inside + index + 1) else { break };
            if close == '"' && !text[end..].contains(char::is_alphanumeric) {
                break;
            }
            text.replace_range(start..end, " ");
            from = start;
        }
    }
    while let Some(start) = text.find("://") {
        let link = text[start..].split(ends_link).next().unwrap_or_default();
        text.replace_range(start..start + link.trim_end_matches(['?', '*', '_', ')']).len(), " ");
    }
    text
}

fn asks(sentence: &str) -> bool {
    let is_greek = |c: char| matches!(c, '\u{370}'..='\u{3ff}' | '\u{1f00}'..='\u{1fff}');
    let words = sentence.trim_end_matches(|c: char| !c.is_alphanumeric());
    sentence.contains(MARKS)
        || sentence.split_once(';').is_some_and(|(before, _)| before.chars().filter(|&c| is_greek(c)).count() > 1)
        || words.ends_with('吗')
        || asks_in_japanese(words)
        || asks_in_korean(words)
        || asks_in_thai(words)
}

fn asks_in_japanese(words: &str) -> bool {
    // The last three are words that merely end in the particle.
    ["か", "かな", "かね", "かしら", "っけ"].iter().any(|end| words.ends_with(end))
        && !["静か", "確か", "いくつか"].iter().any(|end| words.ends_with(end))
}

/// Most of the endings ask only after a certain final consonant: 합니까 is a question, and 하니까 a reason.
fn asks_in_korean(words: &str) -> bool {
    const N: u32 = 4;
    const L: u32 = 8;
    const B: u32 = 17;
    const BS: u32 = 18;
    const SS: u32 = 20;
    let words = words.strip_suffix('요').unwrap_or(words);
    let follows = |end: &str, finals: &[u32]| {
        let before = words.strip_suffix(end).and_then(|rest| rest.chars().next_back());
        before.is_some_and(|c| matches!(c, '가'..='힣') && finals.contains(&((c as u32 - '가' as u32) % 28)))
    };
    follows("까", &[L])
        || follows("니까", &[B])
        || follows("가", &[N])
        || follows("나", &[SS, BS])
        || ["시나", "되나", "실래", "어때", "는지", "냐"].iter().any(|end| words.ends_with(end))
}

fn asks_in_thai(words: &str) -> bool {
    let words = ["ครับ", "คะ", "ค่ะ"].iter().find_map(|polite| words.strip_suffix(polite)).unwrap_or(words).trim_end();
    // A final tone mark is no letter, and has been trimmed unless a polite word followed it.
    ["ไหม", "มั้ย", "หรือไม", "หรือไม่", "หรือเปล่า", "หรือยัง"].iter().any(|end| words.ends_with(end))
}

/// About how many Latin letters would say as much.
fn width(sentence: &str) -> usize {
    sentence.chars().filter(|c| c.is_alphanumeric()).map(|c| if c >= '\u{3000}' { 3 } else { 1 }).sum()
}

#[cfg(test)]
mod tests {
    use super::is_question;

    const QUESTIONS: &[&str] = &[
        "Which one?",
        "¿Tiro las cajas viejas o las guardo para más tarde?",
        "¿Sigo con el resto",
        "Je continue ?",
        "要保留旧文件吗",
        "用哪一个？",
        "هل أحذف الملفات القديمة؟",
        "Να συνεχίσω;",
        "Να συνεχίσω\u{37e}",
        "Շարունակե՞մ աշխատանքը։",
        "ልቀጥል፧",
        "古いファイルを削除してもよろしいですか。",
        "どちらにしましょうか",
        "계속 진행할까요",
        "삭제하시겠습니까.",
        "이대로 괜찮은가요",
        "ให้ลบไฟล์เก่าไหมครับ",
        "Is it at https://example.com/a?",
        "Shall I name it \"final?\"",
    ];

    #[test]
    fn a_question_is_found_whatever_trails_it() {
        let forms = [
            "@",
            "The copy is done.\r\n\r\n@\r\n",
            "**@** 🙂",
            "<b>@</b>",
            "@\nThanks! Let me know and I'll get started.",
            "@\n\n1. Keep them in the attic, where they will be dry and out of the way until spring.\n2. Throw them out.",
            "@\n**A)** Keep them in the attic, where they will be dry and out of the way until the spring comes round.\n\
             **B)** Throw them out\n\nYour call.",
            "@\n```sh\nrm -r old\n```",
            "Two things:\n- @\n- The date.",
        ];
        for question in QUESTIONS {
            for form in forms {
                assert!(is_question(&form.replace('@', question)), "{form:?} {question}");
            }
            assert!(is_question(&format!("{}{question}", "A line of the log.\n".repeat(10_000))), "{question}");
        }
    }

    #[test]
    fn a_question_that_is_quoted_or_long_past_ends_nothing() {
        let forms = [
            "She wrote:\n> @",
            "```\n@\n```",
            "@\nThe cache was stale, so every build took the old headers. I cleared it, and all forty tests pass again.",
            "## @\n- The cache was stale.",
        ];
        for question in QUESTIONS {
            for form in forms {
                assert!(!is_question(&form.replace('@', question)), "{form:?} {question}");
            }
        }
    }

    #[test]
    fn a_statement_is_no_question() {
        for reply in [
            "",
            "Done; all green;",
            "See https://example.com/find?q=1",
            "Use `user?.name`",
            "I'll search for \"why is it slow?\" now.",
            "Έτοιμο.",
            "すぐに確認します。",
            "この部屋は静か。",
            "바로 확인하겠습니다.",
            "시간이 없으니까요.",
            "곧 끝나요.",
        ] {
            assert!(!is_question(reply), "{reply}");
        }
    }
}
