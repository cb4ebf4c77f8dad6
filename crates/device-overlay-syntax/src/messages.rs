//! The words of each refusal that needs name resolution.
//!
//! A parameter called `path` is the text as written ([`path_text`](crate::path_text)). The others
//! are declared names, without a module or type arguments.

/// An override names another crate's table, which is not `shared`.
pub fn sealed_table(table: &str) -> String {
    format!(
        "the table `{table}` is sealed, so only its own crate can register in it: declare a table \
         of your own, and stack it on `{table}`"
    )
}

/// A path in `table`, `hides` or `tables` names something else.
pub fn not_a_table(path: &str) -> String {
    format!("`{path}` is not a table: name a struct that has `#[overlay_table(..)]`")
}

/// The type that an `impl` with `#[overlay_stack]` is for is not a stack.
pub fn not_a_stack(path: &str) -> String {
    format!("`{path}` is not a stack: put `#[overlay_stack(tables(..))]` on its declaration")
}

/// A path in `table` or `hides` names a stack.
pub fn stack_is_not_a_table(path: &str) -> String {
    format!("`{path}` is a stack, not a table: name one of its tables")
}

/// A path in `#[overlay_table]`, `of` or `implements` names something else.
pub fn not_an_interface(path: &str) -> String {
    format!("`{path}` is not an interface: name a trait that has `#[overridable]`")
}

/// No interface of the table has the function. `nearest` is a name that one of them has.
pub fn no_such_function(function: &str, table: &str, nearest: Option<&str>) -> String {
    let advice = did_you_mean(nearest);
    format!("no interface of the table `{table}` has a function `{function}`{advice}")
}

/// The interface in `of` lacks the function. `nearest` is a name that it has.
pub fn not_in_interface(function: &str, interface: &str, nearest: Option<&str>) -> String {
    let advice = did_you_mean(nearest);
    format!("the interface `{interface}` has no function `{function}`{advice}")
}

/// Two of the table's interfaces have the function, and there is no `of`.
pub fn ambiguous_function(function: &str, first: &str, second: &str) -> String {
    format!("`{function}` is in both `{first}` and `{second}`: choose one with `of = {first}`")
}

/// The function is in a generic interface, and there is no `of`.
pub fn generic_needs_of(function: &str, interface: &str) -> String {
    format!(
        "`{function}` is in the generic interface `{interface}`: say which instance it overrides \
         with `of = {interface}<..>`"
    )
}

/// The interface in `of` is not one of the table's.
pub fn interface_not_in_table(interface: &str, table: &str) -> String {
    format!(
        "the table `{table}` does not list the interface `{interface}`: add it to that table's \
         `#[overlay_table(..)]`"
    )
}

/// Without `of`, the name `interface` is not in scope at the override, or means something other
/// than the table's interface there.
pub fn interface_not_in_scope(interface: &str, table: &str) -> String {
    format!(
        "the interface `{interface}` of the table `{table}` is not in scope here: import it, or \
         give its path with `of = ..`"
    )
}

/// A table is in one stack twice, perhaps through another stack or under another name.
pub fn table_twice(table: &str) -> String {
    format!("the table `{table}` is in this stack twice: list it once")
}

/// An interface, or one instance of it, is in a list twice.
pub fn interface_twice(path: &str) -> String {
    format!("the interface `{path}` is listed twice")
}

/// A stack is among its own tables, perhaps through others.
pub fn stack_cycle(stack: &str) -> String {
    format!("the stack `{stack}` stands on itself: take it out of the tables below it")
}

/// An `unsafe fn` overrides a safe function.
pub fn unsafe_override(function: &str, interface: &str) -> String {
    format!(
        "`{interface}::{function}` is safe to call, so its override cannot be `unsafe`: use an \
         `unsafe` block in the body"
    )
}

/// An override has too many parameters, or too few. A receiver counts as one.
pub fn wrong_parameter_count(function: &str, interface: &str, expected: u32, given: u32) -> String {
    let plural = if expected == 1 { "" } else { "s" };
    format!(
        "`{interface}::{function}` has {expected} parameter{plural}, but this override has {given}"
    )
}

/// An override has `#[track_caller]`, and its interface goes by [`Route::Pointer`](crate::Route).
pub fn untracked_function(function: &str, interface: &str) -> String {
    format!(
        "`{interface}` has supertraits, so `#[track_caller]` works on this override only if \
         `{interface}::{function}` has it too"
    )
}

/// `of` or `implements` gives an interface too many type arguments, or too few.
pub fn wrong_argument_count(interface: &str, expected: usize, given: usize) -> String {
    let plural = if expected == 1 { "" } else { "s" };
    format!("the interface `{interface}` takes {expected} type argument{plural}, not {given}")
}

/// An interface is implemented without `#[overlay_stack]`.
pub fn hand_written_impl(interface: &str) -> String {
    format!(
        "`{interface}` cannot be implemented by hand, which would skip every table: list it in \
         `#[overlay_stack(implements(..))]`"
    )
}

/// A stack does not give one of the interface's types, or a constant that has no default.
pub fn missing_item(item: &str, interface: &str) -> String {
    format!(
        "the stack does not give `{item}` of the interface `{interface}`: write it in \
         `#[overlay_stack] impl {interface} for ..`"
    )
}

/// An override that would run is in an `impl` for `device`, which the stack does not match.
pub fn only_for_device(table: &str, device: &str, stack: &str) -> String {
    format!(
        "an override in the table `{table}` is only for `{device}`, so the stack `{stack}` cannot run it"
    )
}

/// An override that would run has bounds that the stack does not meet.
pub fn unmet_bounds(table: &str, stack: &str) -> String {
    format!("the stack `{stack}` does not meet the bounds of an override in the table `{table}`")
}

/// A stack's instance has generic parameters, and an override is for just one of their values.
pub fn blanket_over_one(function: &str, table: &str, stack: &str) -> String {
    format!(
        "the table `{table}` overrides `{function}` for one instance, so the stack `{stack}` cannot \
         implement that instance together with others"
    )
}

/// A stack with `for_tests` is in a build without `cfg(test)`.
pub fn only_for_tests(stack: &str) -> String {
    format!(
        "the stack `{stack}` has `for_tests`, so it may lack bodies: put it under `#[cfg(test)]`"
    )
}

/// The candidate that `name` is most likely a slip for.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let distances = candidates
        .into_iter()
        .map(|candidate| (strsim::damerau_levenshtein(name, candidate), candidate));
    let (distance, candidate) = distances.min()?;
    (distance <= name.len().div_ceil(3)).then_some(candidate)
}

fn did_you_mean(nearest: Option<&str>) -> String {
    nearest.map_or_else(String::new, |name| format!(": did you mean `{name}`?"))
}
