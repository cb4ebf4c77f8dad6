//! The functions that cannot be dispatched through a stack.

use quote::ToTokens;
use syn::{Attribute, Safety, Signature};

use crate::check::Refusals;
use crate::find_ident;

pub(crate) fn check(refusals: &mut Refusals, attrs: &[Attribute], sig: &Signature) {
    if let Some(token) = &sig.constness {
        let message = "an overridable function cannot be `const`: remove it, or keep the value \
                       as an associated constant";
        refusals.add(token, message);
    }
    if let Some(abi) = &sig.abi {
        let message = "an overridable function cannot be `extern`: call an `extern` function \
                       from its body";
        refusals.add(abi, message);
    }
    if let Some(variadic) = &sig.variadic {
        let message = "an overridable function cannot be variadic: take a slice";
        refusals.add(variadic, message);
    }
    if let Some(token) = find_ident(sig.output.to_token_stream(), |ident| ident == "use") {
        let message = "an overridable function's result cannot have `use<..>`: remove it, or \
                       bound the result by a lifetime such as `'static`";
        refusals.add(token, message);
    }
    let target_feature = attrs.iter().find(|it| it.path().is_ident("target_feature"));
    if let Some(attr) = target_feature.filter(|_| !matches!(sig.safety, Safety::Unsafe(_))) {
        let message = "`#[target_feature]` cannot be on a safe overridable function: put it on a \
                       helper, and call that in an `unsafe` block";
        refusals.add(attr, message);
    }
}
