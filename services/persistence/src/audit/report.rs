//! The counts and findings of an audit.

use std::fmt::Arguments;

use worldkeep_api::v1;

const MAX_FINDINGS: usize = 100;

#[derive(Clone, Copy)]
pub enum Fault {
    Duplicated,
    Missing,
    LostAction,
}

impl Fault {
    /// The fault of finding `found` where there should be `expected`.
    pub fn of_amount<T: Ord>(found: T, expected: T) -> Option<Self> {
        (found != expected).then(|| if found > expected { Self::Duplicated } else { Self::Missing })
    }
}

#[derive(Default)]
pub struct Report(pub v1::AuditResponse);

impl Report {
    pub fn fault(&mut self, fault: Fault, finding: Arguments) {
        self.faults(fault, 1, finding);
    }

    pub fn faults(&mut self, fault: Fault, count: u64, finding: Arguments) {
        *match fault {
            Fault::Duplicated => &mut self.0.duplicated,
            Fault::Missing => &mut self.0.missing,
            Fault::LostAction => &mut self.0.lost_actions,
        } += count;
        self.note(finding);
    }

    pub fn note(&mut self, finding: Arguments) {
        if self.0.findings.len() < MAX_FINDINGS {
            self.0.findings.push(finding.to_string());
        }
    }
}
