//! Passes a call to the real driver, changing each handle on the way down and back.

use std::any::Any;
use std::sync::Arc;

use super::beneath::BENEATH;
use super::callbacks::Callback;
use super::handles::{self, PLATFORM};
use crate::answer::{DispatchArg, DispatchConfig, ImageDesc, class_of_answer, read_properties};
use crate::constants::*;
use crate::{Class, Function, Kind, Word};

pub fn call(function: &Function, given: &[Word]) -> Word {
    let mut call =
        Call { function, args: given.to_vec(), copies: Vec::new(), parents: Vec::new(), callback: None };
    if let Err(status) = (0..given.len()).try_for_each(|at| call.lower(at)) {
        return function.fail(given, status);
    }
    let address = BENEATH.address(function);
    if address == 0 {
        return function.fail(given, CL_INVALID_OPERATION);
    }
    let result = (function.invoke)(address, &call.args);
    let status = match function.position(Kind::Errcode) {
        Some(at) => call.args[at].get(0),
        None if function.returns == Kind::Status => result.into(),
        None => CL_SUCCESS,
    };
    if status == CL_SUCCESS {
        (0..given.len()).for_each(|at| call.raise(at));
        if function.name.starts_with("clRetain") {
            handles::hold(given[0].size());
        } else if function.name.starts_with("clRelease") {
            handles::let_go(given[0].size());
        }
    }
    let result = match (function.returns, &call.callback) {
        (Kind::Handle(_), Some(callback)) if !result.is_null() => callback.handle(result.size()).into(),
        (Kind::Handle(_), _) => handles::issue(result.size(), &call.parents).into(),
        _ => result,
    };
    // A failed build may still fire its callback; any other refused callback never will.
    if let Some(callback) =
        call.callback.filter(|_| status != CL_SUCCESS && !function.name.ends_with("Program"))
    {
        Callback::reclaim(Arc::as_ptr(&callback));
    }
    function.finish(given, status, result)
}

struct Call<'a> {
    function: &'a Function,
    /// The arguments for the real driver.
    args: Vec<Word>,
    /// What those arguments point to.
    copies: Vec<Box<dyn Any>>,
    /// What an object made by this call keeps alive.
    parents: Vec<usize>,
    callback: Option<Arc<Callback>>,
}

impl Call<'_> {
    fn keep<T: 'static>(&mut self, mut items: Vec<T>) -> Word {
        let address = Word::pointing_to(items.as_mut_ptr());
        self.copies.push(Box::new(items));
        address
    }

    fn real(&self, handle: usize, class: Class) -> Result<usize, i32> {
        handles::real(handle, self.function).ok_or(class.invalid())
    }

    fn parent(&mut self, handle: usize, class: Class) -> Result<usize, i32> {
        self.parents.push(handle);
        self.real(handle, class)
    }

    /// Makes argument `at` fit for the real driver.
    fn lower(&mut self, at: usize) -> Result<(), i32> {
        let (arg, kind) = (self.args[at], self.function.parameters[at]);
        self.args[at] = match kind {
            Kind::Handle(Class::Platform) if arg.is_null() => BENEATH.platform.into(),
            // Drivers leave this check to the loader.
            Kind::Handle(class) if arg.is_null() && at == 0 => return Err(class.invalid()),
            Kind::Errcode => self.keep(vec![CL_SUCCESS]),
            Kind::CountOut if arg.is_null() && !self.args[at - 1].is_null() => self.keep(vec![0u32]),
            _ if arg.is_null() => arg,
            Kind::Handle(class) => self.parent(arg.size(), class)?.into(),
            Kind::List(class) => {
                let list = arg.items(self.function.count_before(at, &self.args));
                if matches!(class, Class::Device | Class::Queue) {
                    self.parents.extend(&list);
                }
                let list = list.into_iter().map(|handle| self.real(handle, class));
                self.keep(list.collect::<Result<_, _>>()?)
            }
            Kind::Answer if self.args[at + 1].is_null() => {
                self.args[at + 1] = self.keep(vec![0usize]);
                arg
            }
            Kind::ContextProperties => {
                let (mut list, places) = read_properties::<usize>(arg);
                for (place, _) in places {
                    list[place] = if list[place] == PLATFORM {
                        Ok(BENEATH.platform)
                    } else {
                        Err(CL_INVALID_PLATFORM)
                    }?;
                }
                self.keep(list)
            }
            Kind::Properties => {
                let (mut list, places) = read_properties::<u64>(arg);
                for (place, class) in places {
                    list[place] = self.parent(list[place] as usize, class)? as u64;
                }
                self.keep(list)
            }
            Kind::ImageDesc => {
                let desc: ImageDesc = arg.get(0);
                let mem_object = self.parent(desc.mem_object, Class::Mem)?;
                self.keep(vec![ImageDesc { mem_object, ..desc }])
            }
            Kind::ArgValue => self.kernel_argument(self.args[at - 1].size(), arg),
            Kind::Configs => {
                let configs = arg.items::<usize>(self.function.count_before(at, &self.args));
                let configs = configs.into_iter().map(|config| self.config(config.into()));
                let configs = configs.collect::<Result<_, _>>()?;
                self.keep(configs)
            }
            Kind::Notify | Kind::EventNotify | Kind::FreeNotify => {
                let handle = (self.function.returns == Kind::Status).then(|| self.parents[0]);
                self.callback = Some(Callback::install(kind, &mut self.args[at..], handle, &self.parents));
                self.args[at]
            }
            _ => arg,
        };
        Ok(())
    }

    fn kernel_argument(&mut self, size: usize, value: Word) -> Word {
        let could_be_handle = size == size_of::<usize>() && !value.is_null();
        let real = could_be_handle.then(|| handles::real_if_live(value.get(0))).flatten();
        real.map_or(value, |real| self.keep(vec![real]))
    }

    fn config(&mut self, address: Word) -> Result<usize, i32> {
        if address.is_null() {
            return Ok(0);
        }
        let mut config: DispatchConfig = address.get(0);
        config.command = self.real(config.command, Class::Command)?;
        if config.arg_list != 0 {
            let mut list = Word::from(config.arg_list).items::<DispatchArg>(config.num_args as usize);
            list.iter_mut()
                .for_each(|arg| arg.value = self.kernel_argument(arg.size, arg.value.into()).size());
            config.arg_list = self.keep(list).size();
        }
        Ok(self.keep(vec![config]).size())
    }

    /// Replaces the real handles that a successful call wrote through argument `at`.
    fn raise(&self, at: usize) {
        let (arg, function) = (self.args[at], self.function);
        let replace =
            |count, ours: &dyn Fn(usize) -> usize| (0..count).for_each(|i| arg.set(i, ours(arg.get(i))));
        match function.parameters[at] {
            _ if arg.is_null() => {}
            Kind::Out(Class::Event) => replace(1, &|real| handles::issue(real, &self.parents[..1])),
            Kind::Out(_) => replace(1, &handles::known),
            Kind::OutList(_) => {
                let mut count = function.count_before(at, &self.args);
                if function.parameters[at + 1] == Kind::CountOut {
                    count = count.min(self.args[at + 1].get::<u32>(0) as usize);
                }
                if function.name.starts_with("clCreate") {
                    replace(count, &|real| handles::issue(real, &self.parents));
                } else {
                    replace(count, &handles::known);
                }
            }
            Kind::Answer => {
                let size = self.args[at + 1].get::<usize>(0).min(self.args[at - 1].size());
                match self.args[function.position(Kind::Query).unwrap()].into() {
                    _ if size == 0 => {}
                    CL_CONTEXT_PROPERTIES => raise_properties::<usize>(arg),
                    CL_MEM_PROPERTIES | CL_SEMAPHORE_PROPERTIES_KHR | CL_SVM_INFO_PROPERTIES_KHR => {
                        raise_properties::<u64>(arg)
                    }
                    query if class_of_answer(query).is_some() => {
                        replace(size / size_of::<usize>(), &handles::known)
                    }
                    _ => {}
                }
            }
            _ => {}
        }
    }
}

fn raise_properties<T: Copy + Into<Word> + From<Word>>(list: Word) {
    let (items, places) = read_properties::<T>(list);
    for (place, _) in places {
        list.set(place, T::from(handles::known(items[place].into().size()).into()));
    }
}
