//! The report's text, which is safe to show and to give away.

use std::env;

use crate::output;

/// A build log can be of any length.
const LONGEST_LINE: usize = 6000;

#[derive(Default)]
pub struct Page(String);

impl Page {
    pub fn line(&mut self, depth: usize, text: impl AsRef<str>) {
        let text = text.as_ref().trim_end();
        let kept = &text[..text.floor_char_boundary(LONGEST_LINE)];
        let rest = if kept.len() < text.len() { " (cut)" } else { "" };
        self.0 += &format!("{}{}{rest}\n", "  ".repeat(depth), output::shown(kept));
    }

    pub fn section(&mut self, title: impl AsRef<str>) {
        self.0.push('\n');
        self.line(0, title);
    }

    pub fn text(&self) -> String {
        let home = env::var("HOME").unwrap_or_default();
        let users = ["USER", "LOGNAME", "SUDO_USER"].map(|name| env::var(name).unwrap_or_default());
        without_names(&self.0, home.trim_end_matches('/'), &users)
    }
}

/// Names turn up in paths. Elsewhere they are left alone, since a user may be called `mali` or `pi`.
fn without_names(text: &str, home: &str, users: &[String]) -> String {
    let is_in_name = |c: char| c.is_alphanumeric() || "_-.".contains(c);
    let (mut clean, mut rest) = (String::new(), text);
    while let Some(slash) = rest.find('/') {
        clean += &rest[..slash];
        let path = &rest[slash..];
        let starts_path = !clean.ends_with(|c: char| is_in_name(c) || c == '~') || clean.ends_with("-I");
        rest = match path.strip_prefix(home) {
            Some(after) if starts_path && !home.is_empty() && !after.starts_with(is_in_name) => {
                clean.push('~');
                after
            }
            _ => {
                let (name, after) =
                    path[1..].split_at(path[1..].find(|c| !is_in_name(c)).unwrap_or(path.len() - 1));
                let is_user = clean.ends_with("/home") || users.iter().any(|user| user == name);
                clean += &format!("/{}", if is_user && !name.is_empty() { "USER" } else { name });
                after
            }
        };
    }
    clean + rest
}

#[cfg(test)]
mod tests {
    use super::without_names;

    #[test]
    fn paths_lose_their_users_names() {
        let clean = |text| without_names(text, "/srv/kim", &["kim".into(), String::new()]);
        assert_eq!(clean("/srv/kim/lib.so:/srv/kim -I/srv/kim/cl"), "~/lib.so:~ -I~/cl");
        assert_eq!(
            clean("/media/kim/a /home/lee/b /mnt/srv/kim"),
            "/media/USER/a /home/USER/b /mnt/srv/USER"
        );
        assert_eq!(clean("/srv/kimchi/ kim a//b/"), "/srv/kimchi/ kim a//b/");
    }
}
