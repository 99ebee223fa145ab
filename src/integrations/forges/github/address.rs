//! Which repository on GitHub a git remote is.

/// A repository on GitHub.
#[derive(Clone, Debug, PartialEq)]
pub struct Address {
    /// `None` leaves the choice to `gh`.
    pub host: Option<String>,
    pub owner: String,
    pub name: String,
}

impl Address {
    /// Reads a remote's URL, such as `git@github.com:shop/shop.git`. `None` for a local path.
    pub fn of_url(url: &str) -> Option<Address> {
        let (authority, path, is_ssh) = match url.split_once("://") {
            Some((scheme, rest)) => {
                let (authority, path) = rest.split_once('/')?;
                (authority, path, scheme.contains("ssh"))
            }
            None => {
                let (authority, path) = url.split_once(':')?;
                (authority, path, true)
            }
        };
        if authority.is_empty() || authority.contains('/') {
            return None;
        }
        let host = authority.rsplit('@').next()?.split(':').next()?;
        // An SSH host may be an alias from the user's settings, such as `work` or `github.com-work`.
        let host = match host {
            "ssh.github.com" | "www.github.com" => Some("github.com"),
            _ if is_ssh && host.starts_with("github.com-") => Some("github.com"),
            _ if is_ssh && !host.contains('.') => None,
            _ => Some(host),
        };
        let path = path.trim_matches('/');
        Address::new(host, path.strip_suffix(".git").unwrap_or(path))
    }

    /// Reads `[HOST/]OWNER/NAME` or a URL, as `GH_REPO` has them.
    pub fn of_name(text: &str) -> Option<Address> {
        let with_host =
            || text.split_once('/').and_then(|(host, rest)| Address::new(Some(host), rest));
        Address::of_url(text).or_else(|| Address::new(None, text)).or_else(with_host)
    }

    fn new(host: Option<&str>, path: &str) -> Option<Address> {
        let is_name = |word: &str| {
            word.contains(|c| c != '.')
                && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        let (owner, name) = path.split_once('/')?;
        (is_name(owner) && is_name(name) && host.is_none_or(is_name)).then(|| Address {
            host: host.map(str::to_owned),
            owner: owner.to_owned(),
            name: name.to_owned(),
        })
    }

    /// `OWNER/NAME`.
    pub fn full_name(&self) -> String {
        format!("{}/{}", self.owner, self.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_remote_is_read_in_each_of_gits_forms() {
        for (url, host) in [
            ("https://github.com/shop/till", Some("github.com")),
            ("https://ann:secret@git.example.com/shop/till.git/", Some("git.example.com")),
            ("git@github.com:shop/till.git", Some("github.com")),
            ("ssh://git@ssh.github.com:443/shop/till.git", Some("github.com")),
            ("git@github.com-work:shop/till", Some("github.com")),
            ("work:shop/till", None),
        ] {
            let address = Address::of_url(url);
            let read = address.as_ref().map(|it| (it.host.as_deref(), it.full_name()));
            assert_eq!(read, Some((host, "shop/till".to_owned())), "{url}");
        }
        for url in ["/srv/shop/till", "../a:b/c", "file:///shop/till", "git@x.org:a/b/c", "x:../y"]
        {
            assert_eq!(Address::of_url(url), None, "{url}");
        }
    }
}
