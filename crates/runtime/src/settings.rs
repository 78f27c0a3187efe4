//! Makes every flag of a command line also a variable and a key of a TOML file.
//!
//! A flag beats a variable, which beats the command's table in the file, which beats the top of the file.
//! All of it is derived from clap's definitions, so a new flag needs nothing here.

mod file;
#[cfg(test)]
mod tests;

use std::{
    env,
    ffi::{OsStr, OsString},
    path::PathBuf,
};

use clap::{Arg, ArgAction, ArgMatches, Command, Parser, builder::BoolishValueParser, parser::ValueSource};

use self::file::File;
pub(crate) use self::file::decode;

const CONFIG: &str = "config";
const HELP: &str = "Every option is also a variable (--data-dir is WORLDKEEP_DATA_DIR) and a key of the \
                    --config file (data_dir). A flag beats a variable, which beats the file.";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A faulty command line, or a request for help. `clap::Error::exit` prints either.
    #[error(transparent)]
    Usage(#[from] clap::Error),
    #[error("{origin}: {cause}")]
    Setting { origin: String, cause: String },
}

impl Error {
    fn setting(origin: impl ToString, cause: impl ToString) -> Self {
        Self::Setting { origin: origin.to_string(), cause: cause.to_string() }
    }
}

/// What a variable or the file says about one flag.
struct Setting {
    origin: String,
    values: Vec<OsString>,
}

/// Reads the settings from `words` (the program's name first), the variables and the file.
pub fn parse<T: Parser>(
    mut words: Vec<OsString>,
    variable: impl Fn(&str) -> Option<OsString>,
) -> Result<T, Error> {
    let variable = |name: &str| variable(name).filter(|value| !value.is_empty());
    let mut root = command::<T>();
    let typed = root.clone().ignore_errors(true).try_get_matches_from(&words)?;
    root.build();
    let (path, command, typed) = chosen_command(&root, &typed);

    let config = typed.try_get_one::<PathBuf>(CONFIG).ok().flatten().cloned();
    let config = config.or_else(|| variable(&variable_name(CONFIG)).map(PathBuf::from));
    let file = config.map(|path| File::read(path, &root)).transpose()?;

    let is_typed = |flag: &&Arg| typed.value_source(flag.get_id().as_str()) == Some(ValueSource::CommandLine);
    let mut layers = Layers { command, set: flags(command).filter(is_typed).collect(), words: Vec::new() };
    layers.add(|flag| Ok(from_variable(flag, variable)))?;
    if let Some(file) = &file {
        for depth in (0..=path.len()).rev() {
            layers.add(|flag| file.get(&path[..depth], flag))?;
        }
    }
    if !command.has_subcommands() {
        let end = words.iter().position(|word| word == "--").unwrap_or(words.len());
        words.splice(end..end, layers.words);
    }
    Ok(T::from_arg_matches(&root.try_get_matches_from(words)?)?)
}

/// The whole command line, with `--config`.
pub fn command<T: Parser>() -> Command {
    with_help(T::command()).arg(config_flag())
}

/// The flags that lower and lower sources add to a command line.
struct Layers<'a> {
    command: &'a Command,
    set: Vec<&'a Arg>,
    words: Vec<OsString>,
}

impl Layers<'_> {
    /// A flag that is set already hides this source's value for it, and for its alternatives.
    fn add(&mut self, source: impl Fn(&Arg) -> Result<Option<Setting>, Error>) -> Result<(), Error> {
        let excludes = |a: &Arg, b: &Arg| self.command.get_arg_conflicts_with(a).contains(&b);
        let above = self.set.clone();
        for flag in flags(self.command) {
            if above.iter().any(|&set| set == flag || excludes(set, flag) || excludes(flag, set)) {
                continue;
            }
            let Some(Setting { origin, values }) = source(flag)? else { continue };
            for value in values {
                self.words.extend(word(flag, &value).map_err(|cause| Error::setting(&origin, cause))?);
            }
            self.set.push(flag);
        }
        Ok(())
    }
}

/// The word that gives `flag` this value. It is checked here, where a fault can be laid to its source.
fn word(flag: &Arg, value: &OsStr) -> Result<Option<OsString>, String> {
    let mut word = OsString::from(format!("--{}", long(flag)));
    let is_switch = !flag.get_action().takes_values();
    let parser = if is_switch { BoolishValueParser::new().into() } else { flag.get_value_parser().clone() };
    let mut with_value = word.clone();
    with_value.extend([OsStr::new("="), value]);
    let alone = Arg::new("value").long(long(flag).to_owned()).value_parser(parser);
    let parsed = Command::new("").no_binary_name(true).arg(alone).try_get_matches_from([&with_value]);
    let parsed = parsed.map_err(|error| {
        let text = error.to_string();
        let lines = text.lines().take_while(|line| !line.is_empty()).map(str::trim);
        lines.collect::<Vec<_>>().join(" ").trim_start_matches("error: ").replace(" <value>", "")
    })?;
    if !is_switch {
        word = with_value;
    }
    Ok((!is_switch || parsed.get_flag("value")).then_some(word))
}

fn from_variable(flag: &Arg, variable: impl Fn(&str) -> Option<OsString>) -> Option<Setting> {
    let origin = variable_name(long(flag));
    let value = variable(&origin)?;
    let values = match flag.get_value_delimiter() {
        Some(mark) => value.to_string_lossy().split(mark).map(Into::into).collect(),
        None if repeats(flag) => env::split_paths(&value).map(Into::into).collect(),
        None => vec![value],
    };
    Some(Setting { origin, values })
}

fn chosen_command<'a>(
    mut command: &'a Command,
    mut matches: &'a ArgMatches,
) -> (Vec<&'a str>, &'a Command, &'a ArgMatches) {
    let mut path = Vec::new();
    while let Some((name, inner)) = matches.subcommand()
        && let Some(subcommand) = command.find_subcommand(name)
    {
        path.push(name);
        (command, matches) = (subcommand, inner);
    }
    (path, command, matches)
}

/// The flags of a command that are settings.
/// `--yes` is left out: a setting that lingers must not confirm a wipe.
fn flags(command: &Command) -> impl Iterator<Item = &Arg> {
    command.get_arguments().filter(|flag| !["", "help", "version", "yes", CONFIG].contains(&long(flag)))
}

fn long(flag: &Arg) -> &str {
    flag.get_long().unwrap_or_default()
}

fn repeats(flag: &Arg) -> bool {
    matches!(flag.get_action(), ArgAction::Append)
}

fn variable_name(long: &str) -> String {
    format!("WORLDKEEP_{}", long.to_uppercase().replace('-', "_"))
}

fn config_flag() -> Arg {
    Arg::new(CONFIG)
        .long(CONFIG)
        .global(true)
        .value_name("FILE")
        .value_parser(clap::value_parser!(PathBuf))
        .help("A TOML file of settings: shared keys at the top, and a table for each command")
        .help_heading("Options of every command")
}

fn with_help(command: Command) -> Command {
    command.after_help(HELP).mut_subcommands(with_help)
}
