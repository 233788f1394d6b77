//! The decorations that a model's id may carry. Nothing else about a name is ever guessed.

/// The names under which to look a model up, most exact first, each with whether it was reached
/// through a cloud provider's regional endpoint.
pub(crate) fn candidates(logged: &str) -> [(&str, bool); 4] {
    let plain = logged.strip_suffix("[1m]").unwrap_or(logged);
    let (dated, regional) = without_provider(plain);
    [
        (logged, false),
        (plain, false),
        (dated, regional),
        (without_date(dated), regional),
    ]
}

/// `bedrock/us.anthropic.claude-x-v1:0` is `claude-x`, at a regional endpoint.
fn without_provider(id: &str) -> (&str, bool) {
    const ROUTES: [&str; 11] = [
        "anthropic",
        "openai",
        "google",
        "gemini",
        "azure",
        "azure_ai",
        "bedrock",
        "vertex_ai",
        "models",
        "publishers",
        "arn:aws:bedrock:",
    ];
    let id = match (id.split_once('/'), id.rsplit_once('/')) {
        (Some((first, _)), Some((_, last)))
            if ROUTES
                .iter()
                .any(|it| first == *it || (it.ends_with(':') && first.starts_with(it))) =>
        {
            last
        }
        _ => id,
    };
    let vendor = ["anthropic.", "openai."]
        .into_iter()
        .find_map(|vendor| id.split_once(vendor));
    let (model, regional) = match vendor {
        Some(("" | "global.", model)) => (model, false),
        Some(("us." | "eu." | "apac." | "jp." | "au." | "ca.", model)) => (model, true),
        _ => return (id, false),
    };
    let is_version =
        |text: &str| !text.is_empty() && text.bytes().all(|it| it.is_ascii_digit() || it == b':');
    match model.rsplit_once("-v") {
        Some((model, version)) if is_version(version) => (model, regional),
        _ => (model, regional),
    }
}

fn without_date(id: &str) -> &str {
    let strip = |shape: &str| {
        let (name, suffix) = id.split_at_checked(id.len().checked_sub(shape.len())?)?;
        let fits =
            |(got, wanted): (u8, u8)| got == wanted || (wanted == b'#' && got.is_ascii_digit());
        suffix.bytes().zip(shape.bytes()).all(fits).then_some(name)
    };
    ["-20######", "@20######", "-20##-##-##"]
        .into_iter()
        .find_map(strip)
        .unwrap_or(id)
}
