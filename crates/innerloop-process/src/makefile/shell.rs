//! Just enough of the shell's grammar to tell what a command line calls, and whether it can fail.

use super::UNKNOWN;

/// Commands whose own success says nothing about a check.
const BYSTANDERS: [&str; 8] = [":", "true", "cat", "echo", "printf", "rm", "mkdir", "touch"];

/// Flags of `make` and of `innerloop run` whose value is the next word.
const FLAGS_WITH_VALUES: [&str; 6] = ["-j", "--jobs", "-C", "--format", "--color", "--now"];

/// One command of a script.
#[derive(Debug, Default)]
struct Simple {
    /// What joins it to the one before: `&&`, `||`, `|`, or `;` (also for a new line).
    operator: &'static str,
    words: Vec<String>,
}

/// The options that a shell is started with.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Options {
    has_pipefail: bool,
    stops_on_error: bool,
}

/// Something that a recipe starts.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Call {
    /// A target of this Makefile.
    Make(String),
    /// `innerloop run` of these steps. None means every gate.
    Run {
        steps: Vec<String>,
        with_needs: bool,
    },
}

/// The make targets and the gates that a script runs.
pub(crate) fn calls(script: &str) -> Vec<Call> {
    let mut calls = Vec::new();
    for command in parse(script)
        .iter()
        .filter(|command| !command.is_bystander())
    {
        // An unknown prefix, such as the usual `$(Q)`, is make's `@` or nothing.
        let words = command.words.iter().enumerate().map(|(index, word)| {
            if index == 0 {
                word.trim_start_matches(UNKNOWN)
            } else {
                word
            }
        });
        let words: Vec<&str> = words.take_while(|word| !word.contains('>')).collect();
        match words[..] {
            // What follows is another folder's Makefile.
            ["cd", folder] if folder != "." => break,
            [group] if group.starts_with('(') => {
                calls.extend(self::calls(&group.replace(['(', ')'], " ")))
            }
            _ => {}
        }
        let after = |is_program: &dyn Fn(&str) -> bool| {
            words
                .iter()
                .position(|word| is_program(word.rsplit('/').next().unwrap_or_default()))
                .map(|at| &words[at + 1..])
        };
        if let Some(arguments) = after(&|name| matches!(name, "make" | "gmake")) {
            let is_elsewhere = |flag: &str| {
                ["-C", "-f", "--directory", "--file"]
                    .iter()
                    .any(|start| flag.starts_with(start))
            };
            let mut flags = arguments.iter().zip(arguments.iter().skip(1).chain([&""]));
            if !flags.any(|(flag, value)| {
                (is_elsewhere(flag) && *value != ".") || matches!(*flag, "-n" | "--dry-run")
            }) {
                calls.extend(operands(arguments).into_iter().map(Call::Make));
            }
        } else if let Some(arguments) =
            after(&|name| matches!(name, "innerloop" | "xtask" | "$INNERLOOP" | "${INNERLOOP}"))
        {
            // In `cargo run -p xtask -- run`, the first `--` is cargo's.
            let arguments = arguments.strip_prefix(&["--"]).unwrap_or(arguments);
            let runs_nothing = arguments.iter().any(|flag| {
                matches!(
                    *flag,
                    "-l" | "--list" | "-n" | "--dry-run" | "--self-test" | "--help"
                )
            });
            match operands(arguments).split_first() {
                Some((name, steps)) if name == "run" && !runs_nothing => {
                    calls.push(Call::Run {
                        steps: steps.to_vec(),
                        with_needs: !arguments.contains(&"--no-deps"),
                    });
                }
                _ => {}
            }
        }
    }
    calls
}

/// Whether a script only prints or tidies.
pub(crate) fn is_bystander(script: &str) -> bool {
    parse(script).iter().all(Simple::is_bystander)
}

/// How a script hides the failure of its last real command, if it does.
pub(crate) fn hides_failure(script: &str, options: Options) -> Option<&'static str> {
    let commands = parse(script);
    if commands.is_empty() {
        return Some("it runs nothing");
    }
    let stops_on_error = options.stops_on_error || commands.iter().any(|command| {
        matches!(&command.words[..], [set, flags, ..] if set == "set" && has_flag(flags, 'e'))
    });
    // What only prints after `&&` runs on success, and changes nothing.
    let last = commands
        .iter()
        .rfind(|command| command.operator != "&&" || !command.is_bystander())?;
    let name = last.words.first()?.as_str();
    let may_exit = commands
        .iter()
        .any(|command| matches!(&command.words[..], [exit, code] if exit == "exit" && code != "0"));
    match last.operator {
        _ if matches!(name, "make" | "gmake")
            && last.words.iter().any(|word| ignores_errors(word)) =>
        {
            Some("make is told to ignore its errors")
        }
        "|" if !options.has_pipefail && !script.contains("pipefail") && name != "xargs" => {
            Some("a pipeline has only the exit code of its last command")
        }
        "||" if last.is_bystander() => Some("what follows `||` always succeeds"),
        ";" if last.is_bystander() && !stops_on_error && !may_exit => {
            Some("its last command always succeeds")
        }
        _ => None,
    }
}

/// Whether a word on make's command line, or in `MAKEFLAGS`, makes every recipe pass.
pub(super) fn ignores_errors(word: &str) -> bool {
    // Only these flags take no value, which could hold an `i` of its own.
    let is_cluster = word.chars().skip(1).all(|flag| "BeikrRsSw".contains(flag));
    word == "--ignore-errors" || (is_cluster && has_flag(word, 'i'))
}

fn has_flag(word: &str, flag: char) -> bool {
    word.starts_with('-') && !word.starts_with("--") && word.contains(flag)
}

impl Options {
    /// From the shell's command line.
    pub(super) fn of(command: &str) -> Self {
        let mut words = command.split_whitespace();
        Self {
            has_pipefail: command.contains("pipefail"),
            stops_on_error: words.any(|word| word == "errexit" || has_flag(word, 'e')),
        }
    }
}

impl Simple {
    fn is_bystander(&self) -> bool {
        self.words == ["exit", "0"]
            || self
                .words
                .first()
                .is_some_and(|name| BYSTANDERS.contains(&innerloop_core::paths::file_name(name)))
    }
}

/// The arguments before `--` that are neither flags, their values nor assignments.
fn operands(arguments: &[&str]) -> Vec<String> {
    let previous = std::iter::once(&"").chain(arguments);
    let pairs = arguments
        .iter()
        .zip(previous)
        .take_while(|(word, _)| **word != "--");
    // The number after make's `-j` is optional.
    let is_value = |word: &str, flag: &str| {
        FLAGS_WITH_VALUES.contains(&flag)
            && (flag != "-j" || !word.starts_with(char::is_alphabetic))
    };
    let operands = pairs.filter(|(word, flag)| {
        !word.starts_with('-') && !word.contains('=') && !is_value(word, flag)
    });
    operands.map(|(word, _)| (*word).to_owned()).collect()
}

fn parse(script: &str) -> Vec<Simple> {
    let mut commands = Vec::new();
    let mut command = Simple::default();
    let (mut word, mut quote, mut brackets) = (String::new(), None, 0_usize);
    let mut rest = script.chars().chain(['\n']).peekable();
    while let Some(c) = rest.next() {
        let operator = match (quote, c) {
            (Some(open), _) if c == open => {
                quote = None;
                continue;
            }
            (None, '"' | '\'' | '`') => {
                quote = Some(c);
                continue;
            }
            (None | Some('"'), '\\') => {
                word.extend(rest.next().filter(|escaped| *escaped != '\n'));
                continue;
            }
            (None, '#') if word.is_empty() => {
                rest.find(|c| *c == '\n');
                ";"
            }
            (None, ' ' | '\t') if brackets == 0 => "",
            (None, ';' | '\n') if brackets == 0 => ";",
            (None, '&') if brackets == 0 && rest.next_if_eq(&'&').is_some() => "&&",
            (None, '|') if brackets == 0 => {
                if rest.next_if_eq(&'|').is_some() {
                    "||"
                } else {
                    "|"
                }
            }
            _ => {
                if quote.is_none() {
                    brackets =
                        (brackets + usize::from(c == '(')).saturating_sub(usize::from(c == ')'));
                }
                word.push(c);
                continue;
            }
        };
        command
            .words
            .extend((!word.is_empty()).then(|| std::mem::take(&mut word)));
        if !operator.is_empty() && !command.words.is_empty() {
            commands.push(std::mem::replace(
                &mut command,
                Simple {
                    operator,
                    words: Vec::new(),
                },
            ));
        }
    }
    commands
}
