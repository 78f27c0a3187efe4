//! A script as the rules see it.

use std::sync::{Arc, Mutex, PoisonError};

use mlua::Value;
use worldkeep_world::{
    Vec3,
    action::Destination,
    content::Catalogue,
    effects::Cause,
    hooks::{End, Hooks, Placing, Scene, Veto, VirtualStorage},
    item::Item,
    space::RegionId,
};

use crate::{
    ScriptError,
    error::fail,
    event::{Builder, Labels, Record, cause_name},
    hook::Hook,
    log::Ration,
    sandbox::{Printer, Sandbox},
    source,
    verdict::Consent,
};

/// The work of all calls between two refills.
const TURN_WORK: u64 = 500_000;
/// What a call costs before the script does anything.
const EVENT_WORK: u64 = 10;
/// Unwinding and explaining an error is slow.
const FAILURE_WORK: u64 = 200;
/// A script that hangs once is likely to again, so it gets few tries in a turn.
const OVERRUN_WORK: u64 = TURN_WORK / 4;

/// A map's hooks.
pub struct Script {
    sandbox: Sandbox,
    bytecode: Vec<u8>,
    labels: Labels,
    seed: u64,
    allow_on_error: bool,
    work_left: u64,
    printer: Arc<Mutex<Printer>>,
    failures: Ration,
}

impl Script {
    /// Checks and loads a script. With `allow_on_error`, a hook that fails counts as absent instead of as
    /// a veto. `seed` starts `math.random`.
    pub fn new(
        source: &str,
        allow_on_error: bool,
        catalogue: &Catalogue,
        seed: u64,
    ) -> Result<Self, ScriptError> {
        let bytecode = source::compile(source)?;
        let printer = Arc::default();
        let sandbox =
            Sandbox::load(&bytecode, seed, &printer).map_err(|error| ScriptError::from_luau(&error))?;
        Ok(Self {
            sandbox,
            bytecode,
            labels: Labels::new(catalogue),
            seed,
            allow_on_error,
            work_left: TURN_WORK,
            printer,
            failures: Ration::default(),
        })
    }

    /// The names of the hooks that the script defines, in the order of their rules.
    pub fn defined(&self) -> Vec<&'static str> {
        self.sandbox.hooks.keys().map(|hook| hook.name()).collect()
    }

    /// Renews the work that calls share. Call it before each action or run of timers: once that work is
    /// used up, every call fails at once.
    pub fn refill(&mut self) {
        self.work_left = TURN_WORK;
    }

    /// `None` means to go on as if there were no hook.
    fn ask<T>(
        &mut self,
        hook: Hook,
        mut scene: Scene,
        describe: impl FnOnce(&Builder, Record) -> mlua::Result<Record>,
        read: impl FnOnce(Consent) -> mlua::Result<T>,
    ) -> Result<Option<T>, Veto> {
        if !self.sandbox.hooks.contains_key(&hook) {
            return Ok(None);
        }
        let answer = if self.work_left < EVENT_WORK {
            fail("this action's hooks have used up the work budget that they share")
        } else {
            self.printer.lock().unwrap_or_else(PoisonError::into_inner).now = scene.now;
            self.sandbox.start(self.work_left);
            let answer = self.call(hook, &mut scene, describe, read);
            self.settle(answer.is_err());
            answer
        };
        match answer {
            Ok(answer) => answer.map(Some),
            Err(error) => {
                if let Some(left_out) = self.failures.admit(scene.now) {
                    tracing::warn!(
                        left_out,
                        "hook {} failed: {}",
                        hook.name(),
                        ScriptError::from_luau(&error)
                    );
                }
                if self.allow_on_error { Ok(None) } else { Err(Veto) }
            }
        }
    }

    fn call<T>(
        &self,
        hook: Hook,
        scene: &mut Scene,
        describe: impl FnOnce(&Builder, Record) -> mlua::Result<Record>,
        read: impl FnOnce(Consent) -> mlua::Result<T>,
    ) -> mlua::Result<Result<T, Veto>> {
        let Sandbox { lua, meter, data, .. } = &self.sandbox;
        let builder = Builder { lua, labels: &self.labels, data };
        let event = describe(&builder, builder.event(scene)?)?.finish();
        let returned = self.sandbox.call(hook, event)?;
        // What has already happened takes no verdict.
        let returned = if hook == Hook::State { Value::Nil } else { returned };
        let Some(consent) = Consent::read(returned)? else { return Ok(Err(Veto)) };
        let answer = read(consent)?;
        // Both are encoded before either is written, so that a failure changes neither.
        let changed = (data.player.changed(lua, meter)?, data.entity.changed(lua, meter)?);
        if let (Some(player), Some(bytes)) = (&mut scene.player, changed.0)
            && !player.id.is_empty()
        {
            player.hook_data = bytes;
        }
        if let (Some(entity), Some(bytes)) = (&mut scene.entity, changed.1) {
            entity.hook_data = bytes;
        }
        Ok(Ok(answer))
    }

    /// Pays for the call that has just ended, and clears up after it.
    fn settle(&mut self, failed: bool) {
        let Sandbox { lua, meter, .. } = &self.sandbox;
        let mut work = if meter.overrun().is_some() {
            OVERRUN_WORK
        } else {
            EVENT_WORK + meter.work_done(lua) + if failed { FAILURE_WORK } else { 0 }
        };
        self.sandbox.data.clear();
        if self.sandbox.tidy_finds_leak() {
            work += self.sandbox.load_work;
            self.seed = self.seed.wrapping_add(1);
            match Sandbox::load(&self.bytecode, self.seed, &self.printer) {
                Ok(fresh) => self.sandbox = fresh,
                Err(error) => {
                    tracing::error!("cannot load the script again: {}", ScriptError::from_luau(&error))
                }
            }
        }
        self.work_left = self.work_left.saturating_sub(work);
    }
}

impl Hooks for Script {
    fn before_spawn(
        &mut self,
        scene: Scene,
        item: &Item,
        cause: Cause,
        position: &mut Vec3,
    ) -> Result<(), Veto> {
        let describe = |build: &Builder, event: Record| {
            event
                .with("item", build.item(item)?)?
                .with("cause", cause_name(cause))?
                .with("position", build.point(*position)?)
        };
        if let Some(moved) = self.ask(Hook::Spawn, scene, describe, Consent::spawn_position)?.flatten() {
            *position = moved;
        }
        Ok(())
    }

    fn before_take(
        &mut self,
        scene: Scene,
        item: &Item,
        region: RegionId,
        to: Destination,
    ) -> Result<(), Veto> {
        let describe = |build: &Builder, event: Record| {
            event
                .with("item", build.item(item)?)?
                .with("region", build.region(region)?)?
                .with("target", build.destination(to)?)
        };
        self.ask(Hook::Take, scene, describe, Consent::into_given).map(drop)
    }

    fn before_open(&mut self, scene: Scene, quick_grab: bool) -> Result<Option<VirtualStorage>, Veto> {
        let describe = |_: &Builder, event: Record| event.with("quick_grab", quick_grab);
        self.ask(Hook::Open, scene, describe, Consent::storage).map(Option::flatten)
    }

    fn wants_state(&self) -> bool {
        self.sandbox.hooks.contains_key(&Hook::State)
    }

    fn state_rebuilt(&mut self, scene: Scene, packed: &[u8]) {
        let describe = |build: &Builder, event: Record| event.with("state", build.lua.create_string(packed)?);
        // A failure is logged, and there is nothing left to veto.
        let _ = self.ask(Hook::State, scene, describe, Consent::into_given);
    }

    fn before_drop(&mut self, scene: Scene, item: &Item, allowed: bool) -> Result<bool, Veto> {
        let describe =
            |build: &Builder, event: Record| event.with("item", build.item(item)?)?.with("allowed", allowed);
        Ok(self.ask(Hook::Drop, scene, describe, Consent::into_given)? == Some(true) || allowed)
    }

    fn before_place(&mut self, scene: Scene, placing: &mut Placing) -> Result<(), Veto> {
        let describe = |build: &Builder, event: Record| event.with("placing", build.placing(placing)?);
        if let Some(changed) = self.ask(Hook::Place, scene, describe, |consent| consent.placing(placing))? {
            *placing = changed;
        }
        Ok(())
    }

    fn before_move(&mut self, scene: Scene, item: &Item, from: &End, to: &End) -> Result<(), Veto> {
        let describe = |build: &Builder, event: Record| {
            event
                .with("item", build.item(item)?)?
                .with("source", build.end(from)?)?
                .with("target", build.end(to)?)
        };
        self.ask(Hook::Move, scene, describe, Consent::into_given).map(drop)
    }
}
