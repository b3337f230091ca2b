//! Calls a component's `prepare`, and makes the state that it leaves the component's initial one.

use anyhow::Result;
use wasmtime::{
    Engine, Store,
    component::{Component, Instance, Lift, Linker},
};
use wasmtime_wizer::{ComponentInstanceState, Wizer};

pub fn take(component: &[u8]) -> Result<Vec<u8>> {
    let mut wizer = Wizer::new();
    wizer.keep_init_func(true);
    let (layout, instrumented) = wizer.instrument_component(component)?;
    let mut config = wasmtime::Config::new();
    let engine = Engine::new(config.cranelift_opt_level(wasmtime::OptLevel::None))?;
    let (component, mut linker, mut store) = (
        Component::new(&engine, instrumented)?,
        Linker::new(&engine),
        Store::new(&engine, ()),
    );
    // Nothing of this machine may end up in the snapshot.
    linker.define_unknown_imports_as_traps(&component)?;
    linker.allow_shadowing(true);
    // These only seed hash tables, whose seeds a snapshot fixes in any case.
    for (name, _) in component
        .component_type()
        .imports(&engine)
        .filter(|(name, _)| name.starts_with("wasi:random/"))
    {
        let mut interface = linker.instance(name)?;
        interface.func_wrap("get-random-bytes", |_, (count,): (u64,)| {
            Ok(((1..=count).map(|index| index as u8).collect::<Vec<_>>(),))
        })?;
        interface.func_wrap("insecure-seed", |_, (): ()| Ok(((1_u64, 2_u64),)))?;
    }
    let instance = linker.instantiate(&mut store, &component)?;
    instance
        .get_typed_func::<(), ()>(&mut store, "prepare")?
        .call(&mut store, ())?;
    Ok(pollster::block_on(wizer.snapshot_component(
        &layout,
        &mut Prepared(store, instance),
    ))?)
}

struct Prepared(Store<()>, Instance);

impl Prepared {
    fn get<T: Lift + 'static>(&mut self, interface: &str, function: &str) -> T {
        let Self(store, instance) = self;
        let interface = instance.get_export_index(&mut *store, None, interface);
        let function = instance
            .get_export_index(&mut *store, interface.as_ref(), function)
            .expect("Wizer added this export");
        instance
            .get_typed_func::<(), (T,)>(&mut *store, function)
            .and_then(|function| function.call(store, ()))
            .expect("a getter cannot fail")
            .0
    }
}

macro_rules! getters {
    ($($name:ident: $kind:ty => $result:ty = $convert:expr;)*) => {$(
        async fn $name(&mut self, interface: &str, function: &str) -> $result {
            $convert(self.get::<$kind>(interface, function))
        }
    )*};
}

impl ComponentInstanceState for Prepared {
    async fn call_func_ret_list_u8(
        &mut self,
        interface: &str,
        function: &str,
        contents: impl FnOnce(&[u8]) + Send,
    ) {
        contents(&self.get::<Vec<u8>>(interface, function));
    }

    getters! {
        call_func_ret_s32: i32 => i32 = std::convert::identity;
        call_func_ret_s64: i64 => i64 = std::convert::identity;
        call_func_ret_f32: f32 => u32 = f32::to_bits;
        call_func_ret_f64: f64 => u64 = f64::to_bits;
    }
}
