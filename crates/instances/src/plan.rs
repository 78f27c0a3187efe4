//! What a level is generated from, read and checked.

use std::{borrow::Cow, ops::ControlFlow};

use sha2::{Digest, Sha256};
use worldkeep_formats::layouts::Layouts;
use worldkeep_levelgen::{
    BuildError, Builder, Options, Progress,
    kit::{Kit, KitError},
    layout::{Expedition, FORMAT, Finding},
    level::Level,
};

pub const MAX_LAYOUT_BYTES: usize = 1 << 20;

/// As a caller sent them. An empty layout or kit is the built-in one.
#[derive(Clone, Debug, Default)]
pub struct Choices {
    pub layout: String,
    pub kit: String,
    pub build_seed: Option<i32>,
    pub host_seed: i32,
    pub session_seed: i32,
    pub strict: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum PlanError {
    #[error("the layout has {0} bytes, but the limit is {MAX_LAYOUT_BYTES}")]
    TooLarge(usize),
    #[error("the layout has format {0}, but this version of Worldkeep reads {FORMAT}")]
    Format(u64),
    #[error("the layout cannot be read: {0}")]
    Json(#[from] serde_json::Error),
    #[error("the layout cannot be read: {0}")]
    Toml(#[from] worldkeep_formats::Error),
    #[error("the layout is not valid: {0}")]
    Layout(#[from] Box<Finding>),
    #[error("the kit is not valid: {0}")]
    Kit(#[from] KitError),
}

pub struct Plan {
    expedition: Expedition,
    kit: Cow<'static, Kit>,
    options: Options,
}

impl Plan {
    pub fn read(choices: &Choices) -> Result<Self, PlanError> {
        let expedition = match choices.layout.as_str() {
            "" => Layouts::example().buildable().next().expect("a test builds the built-in layout").clone(),
            text => read_layout(text)?,
        };
        let kit = match choices.kit.as_str() {
            "" => Cow::Borrowed(Kit::built_in()),
            text => Cow::Owned(Kit::parse(text)?),
        };
        let mut options = Options { strict: choices.strict, ..Options::of(&expedition) };
        options.seeds.build = choices.build_seed.unwrap_or(options.seeds.build);
        (options.seeds.host, options.seeds.session) = (choices.host_seed, choices.session_seed);
        Ok(Self { expedition, kit, options })
    }

    /// Equal for plans that mean the same, however they were written.
    pub fn fingerprint(&self) -> String {
        let expedition = Expedition { seeds: Default::default(), ..self.expedition.clone() };
        let meaning = (expedition, self.kit.hash(), self.options.seeds, self.options.strict);
        format!("{:x}", Sha256::digest(serde_json::to_vec(&meaning).expect("a plan is plain data")))
    }

    /// Calls `watch` after each step. If that breaks, the build is cancelled.
    pub fn generate(&self, mut watch: impl FnMut(Progress) -> ControlFlow<()>) -> Result<Level, BuildError> {
        let mut builder = Builder::new(&self.expedition, &self.kit, self.options)?;
        while builder.step()? {
            if watch(builder.progress()).is_break() {
                builder.cancel();
            }
        }
        builder.finish()
    }
}

fn read_layout(text: &str) -> Result<Expedition, PlanError> {
    if text.len() > MAX_LAYOUT_BYTES {
        return Err(PlanError::TooLarge(text.len()));
    }
    let text = text.trim_start_matches('\u{feff}');
    if text.trim_start().starts_with('{') { read_resolved(text) } else { read_toml(text) }
}

fn read_toml(text: &str) -> Result<Expedition, PlanError> {
    let layouts = Layouts::from_toml("layout.toml", text)?;
    Ok(layouts.entries[0].result().map_err(|finding| Box::new(finding.clone()))?.clone())
}

fn read_resolved(text: &str) -> Result<Expedition, PlanError> {
    // The format comes first, since another one's fields would fail with less to go on.
    let format =
        serde_json::from_str::<serde_json::Value>(text)?.get("format").and_then(|format| format.as_u64());
    if let Some(other) = format.filter(|&format| format != u64::from(FORMAT)) {
        return Err(PlanError::Format(other));
    }
    let expedition: Expedition = serde_json::from_str(text)?;
    expedition.check()?;
    Ok(expedition)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn built_in() -> Plan {
        Plan::read(&Choices::default()).unwrap()
    }

    #[test]
    fn the_fingerprint_follows_the_meaning_and_not_the_writing() {
        let plan = built_in();
        let layout = format!("\u{feff}{}", serde_json::to_string_pretty(&plan.expedition).unwrap());
        let spelt_out = Choices { layout, build_seed: Some(plan.options.seeds.build), ..Default::default() };
        assert_eq!(Plan::read(&spelt_out).unwrap().fingerprint(), plan.fingerprint());
        let other = Choices { session_seed: 1, ..spelt_out };
        assert_ne!(Plan::read(&other).unwrap().fingerprint(), plan.fingerprint());
    }

    #[test]
    fn a_layout_may_be_toml_as_an_editor_saves_it() {
        let layout = format!("\u{feff}{}", worldkeep_formats::layouts::EXAMPLE.replace('\n', "\r\n"));
        let sent = Plan::read(&Choices { layout, ..Default::default() }).unwrap().expedition;
        assert_eq!((sent.id.as_str(), sent.zones.len()), ("layout", built_in().expedition.zones.len()));
    }

    /// Released versions of `instance create` send this form, so the file never changes.
    #[test]
    fn the_first_resolved_format_is_still_read() {
        let layout = include_str!("../tests/resolved-format-1.json").into();
        let plan = Plan::read(&Choices { layout, ..Default::default() }).unwrap();
        plan.generate(|_| ControlFlow::Continue(())).unwrap();
    }

    #[test]
    fn bad_input_is_refused_with_its_cause() {
        let no_zones = Expedition { zones: Vec::new(), ..built_in().expedition };
        for (layout, kit, cause) in [
            ("{".to_owned(), "", "the layout cannot be read"),
            ("format = 1\nrooms = 3".to_owned(), "", "line 2"),
            (r#"{"format": 9, "rooms": []}"#.to_owned(), "", "has format 9"),
            (" ".repeat(MAX_LAYOUT_BYTES + 1), "", "the limit is"),
            (serde_json::to_string(&no_zones).unwrap(), "", "the layout is not valid"),
            (String::new(), "[]", "the kit is not valid"),
        ] {
            let error = Plan::read(&Choices { layout, kit: kit.into(), ..Default::default() }).err().unwrap();
            assert!(error.to_string().contains(cause), "{error}");
        }
    }

    #[test]
    fn a_watcher_that_breaks_stops_the_build_at_once() {
        let mut steps = 0;
        let outcome = built_in().generate(|_| {
            steps += 1;
            if steps == 3 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        assert_eq!((outcome, steps), (Err(BuildError::Cancelled), 3));
    }
}
