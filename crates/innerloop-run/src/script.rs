//! What can be told from the text of a shell command without running it.

use std::borrow::Cow;

/// `script`, made to receive `args`: where it reads `$@` or `$1` itself, or else at its end.
pub(crate) fn with_arguments<'a>(script: &'a str, args: &[String]) -> Cow<'a, str> {
    if args.is_empty() {
        return script.into();
    }
    match end_of_last_command(script) {
        Some(end) => format!("{} \"$@\"", &script[..end]).into(),
        None => script.into(),
    }
}

/// The program and arguments of a script that leaves a shell nothing to do but start them.
pub(crate) fn plain_call(script: &str) -> Option<(&str, impl Iterator<Item = &str>)> {
    // `true` and `false` are missing, as their programs do just what the shell's own do.
    const SHELL_WORDS: &str = ". : alias bg break builtin case cd chdir command continue declare do done echo elif else \
        esac eval exec exit export fc fg fi for function getopts hash if in jobs kill let local printf pwd read \
        readonly return select set shift source test then time times trap type typeset ulimit umask unalias unset \
        until wait while";
    let script = script.trim_matches([' ', '\n']);
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || " -_./:=+@,".contains(letter);
    let mut words = script.split(' ').filter(|word| !word.is_empty());
    let program = words.next()?;
    let needs_shell = program.contains('=') || SHELL_WORDS.split(' ').any(|word| word == program);
    (script.chars().all(is_plain) && !needs_shell).then_some((program, words))
}

pub(crate) fn calls_make(script: &str) -> bool {
    let is_make = |name| matches!(name, "make" | "gmake" | "MAKE" | "$MAKE" | "MAKE:-make");
    words(script).any(|word| word.rsplit('/').next().is_some_and(is_make))
}

/// The files that `-f` names.
pub(crate) fn makefile_arguments(script: &str) -> impl Iterator<Item = &str> {
    let pairs = words(script).zip(words(script).skip(1));
    pairs.filter_map(|(flag, file)| matches!(flag, "-f" | "--file" | "--makefile").then_some(file))
}

/// The names that a makefile includes.
pub(crate) fn includes(makefile: &str) -> impl Iterator<Item = &str> {
    makefile.lines().flat_map(|line| {
        let mut words = words(line);
        let is_include = matches!(words.next(), Some("include" | "-include" | "sinclude"));
        words.filter(move |_| is_include)
    })
}

fn words(script: &str) -> impl Iterator<Item = &str> {
    let is_break = |letter: char| letter.is_whitespace() || ";&|()`'\"={}".contains(letter);
    script.split(is_break).filter(|word| !word.is_empty())
}

/// Where arguments can be added, before any closing comment, unless the script reads them itself.
/// The `$1` of `awk '{print $1}'` is not the shell's.
fn end_of_last_command(script: &str) -> Option<usize> {
    let mut letters = script.chars();
    let (mut quote, mut end, mut starts_word) = (None, 0, true);
    while let Some(letter) = letters.next() {
        match (letter, quote) {
            (_, Some(open)) if letter == open => quote = None,
            (_, Some('\'')) => {}
            ('\'' | '"', None) => quote = Some(letter),
            ('\\', _) => drop(letters.next()),
            ('#', None) if starts_word => {
                letters.find(|letter| *letter == '\n');
                continue;
            }
            ('$', _) => {
                let name = letters.as_str().trim_start_matches('{');
                if name.starts_with(|first| matches!(first, '@' | '*' | '1'..='9')) {
                    return None;
                }
            }
            _ => {}
        }
        starts_word = letter.is_whitespace();
        if !starts_word {
            end = script.len() - letters.as_str().len();
        }
    }
    Some(end)
}
