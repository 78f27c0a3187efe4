//! Named figures, each with one sample for each run.

#[derive(Default)]
pub struct Figures(Vec<(String, Vec<f64>)>);

pub struct Summary {
    pub median: f64,
    pub least: f64,
    pub most: f64,
}

impl Figures {
    pub fn set(&mut self, name: &str, sample: f64) {
        match self.0.iter_mut().find(|(known, _)| known == name) {
            Some((_, samples)) => samples.push(sample),
            None => self.0.push((name.to_owned(), vec![sample])),
        }
    }

    /// Adds the samples of another run.
    pub fn add(&mut self, run: Self) {
        for (name, samples) in run.0 {
            samples.into_iter().for_each(|sample| self.set(&name, sample));
        }
    }

    pub fn median(&self, name: &str) -> Option<f64> {
        self.summaries().find(|(known, _)| *known == name).map(|(_, summary)| summary.median)
    }

    /// The memory of these processes together.
    pub fn memory_mb(&self, processes: &[&str]) -> f64 {
        processes.iter().map(|name| self.median(&format!("memory_mb.{name}")).unwrap_or(f64::NAN)).sum()
    }

    pub fn summaries(&self) -> impl Iterator<Item = (&str, Summary)> {
        self.0.iter().map(|(name, samples)| {
            let mut sorted = samples.clone();
            sorted.sort_by(f64::total_cmp);
            let last = sorted.len() - 1;
            let median = sorted[last / 2].midpoint(sorted[last.div_ceil(2)]);
            (name.as_str(), Summary { median, least: sorted[0], most: sorted[last] })
        })
    }
}
