// SPDX-License-Identifier: MIT OR Apache-2.0

//! Makes one HTML document of the files in `page/`.
//!
//! The modules stay modules: an import map leads from each one's file name to its text.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use base64::{engine::general_purpose::STANDARD, Engine};
use include_dir::{include_dir, Dir};
use serde::Serialize;

use super::token::Token;

/// No two files may have the same name, even in different folders.
static FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/page");

/// Later ones override earlier ones.
const STYLES: [&str; 6] = [
    "theme", "controls", "layout", "panels", "narrow", "overview",
];

pub struct Page {
    pub html: String,
    /// Its Content-Security-Policy, which it holds too.
    pub policy: String,
}

impl Page {
    /// The page that asks the server for its data. With `key` it can find a later server.
    pub fn served(key: Option<&str>, is_of_many: bool) -> Result<Self> {
        // The data is made while the modules load.
        let early =
            |route| format!(r#"<link rel="preload" as="fetch" crossorigin href="{route}">"#);
        let content = if is_of_many {
            early("overview") + r#"<data id="many" value=""></data>"#
        } else {
            early("scene") + &early("columns")
        };
        let key = key.unwrap_or_default();
        let content = format!(r#"{content}<data id="key" value="{key}"></data>"#);
        Self::new("served.js", "'self'", "stbread", &content)
    }

    /// The page that holds `data`, and may ask for nothing. Without scripts it shows `summary`.
    pub fn attached(title: &str, summary: &str, data: &impl Serialize) -> Result<Self> {
        // Within a script, only `<` can start anything. JSON has it in strings alone.
        let data = serde_json::to_string(data)?.replace('<', r"\u003c");
        let summary = escape(summary);
        let content = format!(
            "<noscript>{summary}</noscript>\n\
             <script type=\"application/json\" id=\"data\">{data}</script>\n"
        );
        Self::new("attached.js", "'none'", title, &content)
    }

    fn new(entry: &str, peers: &str, title: &str, content: &str) -> Result<Self> {
        let nonce = Token::new()?;
        // What a script with the nonce imports has the nonce too.
        let policy = format!(
            "default-src 'none'; script-src 'nonce-{nonce}'; style-src 'nonce-{nonce}'; \
             connect-src {peers}; img-src data:; base-uri 'none'; form-action 'none'; \
             require-trusted-types-for 'script'"
        );
        let mut imports = BTreeMap::new();
        gather(entry, &mut imports)?;
        // Naming them all saves finding them one level at a time.
        let all: String = imports
            .keys()
            .map(|it| ["import \"", it, "\";"].concat())
            .collect();
        let imports = serde_json::to_string_pretty(&imports)?;
        let mut styles = String::new();
        for name in STYLES {
            styles += file(&format!("{name}.css"))?.1;
        }
        let (_, body) = file("body.html")?;
        let (title, version) = (escape(title), env!("CARGO_PKG_VERSION"));
        let html = format!(
            r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width">
<meta name="generator" content="stbread {version}">
<title>{title}</title>
<link rel="icon" href="data:,">
<style nonce="{nonce}">{styles}</style>
<script type="importmap" nonce="{nonce}">{{"imports": {imports}}}</script>
</head>
<body aria-busy="true">
{content}{body}<script type="module" nonce="{nonce}">{all}</script>
</body>
</html>
"#
        );
        Ok(Self { html, policy })
    }
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;")
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The path and the text of the file called `name`.
fn file(name: &str) -> Result<(&'static str, &'static str)> {
    let mut files = FILES.files().chain(FILES.dirs().flat_map(Dir::files));
    let found = files.find(|it| it.path().ends_with(name));
    let found = found.and_then(|it| it.path().to_str().zip(it.contents_utf8()));
    found.with_context(|| format!("the page lacks {name}"))
}

/// Adds the module called `name`, and all that it imports, each as a `data:` address.
fn gather<'a>(name: &'a str, imports: &mut BTreeMap<&'a str, String>) -> Result<()> {
    let (path, source) = file(name)?;
    let (mut text, mut needs) = (String::new(), Vec::new());
    for line in source.lines() {
        // A `data:` address has no folder for a relative path to start from.
        match line
            .strip_suffix("\";")
            .and_then(|line| line.split_once(" from \"."))
        {
            Some((what, path)) => {
                needs.push(file_name(path));
                text += &format!("{what} from \"{}\";\n", file_name(path));
            }
            None => text.extend([line, "\n"]),
        }
    }
    text += &format!("//# sourceURL={path}\n");
    let address = format!("data:text/javascript;base64,{}", STANDARD.encode(text));
    imports.insert(name, address);
    for need in needs {
        if !imports.contains_key(need) {
            gather(need, imports)?;
        }
    }
    Ok(())
}
