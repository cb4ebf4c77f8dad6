//! A layer's entries in its table.

use device_overlay_syntax::{Instance, code_text, messages};
use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::Path;

use super::batch::Override;
use super::layer::Layer;
use crate::chain::generated_at;
use crate::description::Table;
use crate::{attrs, identity, runtime};

/// Fills a slot of `table`, which `path` names, for each function of `layer`.
pub fn register(layer: &Layer, table: &Table, path: &Path) -> TokenStream {
    let (open, instance) = slot_instance(layer);
    let demands = demands(layer, table);
    let entry = Registration {
        layer,
        table,
        path,
        open,
        instance,
        has_demands: demands.is_some(),
    };
    let entries = layer.batch.overrides.iter().map(|it| entry.expand(it));
    quote!(#demands #(#entries)*)
}

struct Registration<'a> {
    layer: &'a Layer<'a>,
    table: &'a Table,
    path: &'a Path,
    /// A parameter and a comma for each open argument in `instance`.
    open: TokenStream,
    instance: TokenStream,
    has_demands: bool,
}

impl Registration<'_> {
    fn expand(&self, it: &Override) -> TokenStream {
        let Registration {
            layer,
            open,
            instance,
            ..
        } = self;
        let (runtime, span) = (layer.runtime, generated_at(it.sig.ident.span()));
        let function = identity::function(layer.batch.interface.id, it.function.name);
        let key = identity::slot(self.table.id, function);
        let slot = quote!(#runtime::Slot<#key, #instance>);

        // Without `Next`, a layer forgets what lies below it.
        let (laid, mut after) = if it.has_next {
            (layer.over(Some(quote!(__Lower))), quote!(__Before))
        } else {
            (layer.over(None), quote!(#runtime::Complete))
        };
        if self.has_demands {
            let alone = layer.over(None);
            after = quote!(#runtime::Demands<#alone, #after>);
        }
        let claim = if self.table.is_shared {
            let alone = layer.over(None);
            quote_spanned!(span=> impl<#open> #runtime::ClaimedBy<&'static #alone> for #slot {})
        } else {
            let mut path = self.path.clone();
            for segment in &mut path.segments {
                segment
                    .ident
                    .set_span(segment.ident.span().located_at(span));
            }
            // In a function, this raises `non_local_definitions`, which a crate may forbid by name.
            quote_spanned! {span=>
                #[allow(warnings)]
                impl<#open> #runtime::OverriddenOnce<#function, #instance> for #path {}
            }
        };
        let conditions = attrs::conditions(&it.attrs);
        quote_spanned! {span=>
            #(#conditions)*
            impl<#open __Lower: ?#runtime::Sized, __Before> #runtime::Registers<#laid, __Lower, __Before, #after>
                for #slot {}
            #(#conditions)*
            #claim
        }
    }
}

/// The instance of the slots, and the parameters that stand for its open arguments.
fn slot_instance(layer: &Layer) -> (TokenStream, TokenStream) {
    let Layer { runtime, batch, .. } = layer;
    if let Instance::All(_) = batch.instance {
        return (quote!(), quote!(#runtime::AllInstances));
    }
    let mut open = Vec::new();
    let mut parts = runtime::instance_parts(runtime, batch.interface, &batch.device.path);
    for (index, part) in parts
        .iter_mut()
        .enumerate()
        .filter(|(index, _)| batch.open[*index])
    {
        let name = format_ident!("__Open{index}");
        *part = quote!(#name);
        open.push(name);
    }
    (quote!(#(#open,)*), quote!((#(#parts,)*)))
}

/// If some stacks cannot run the layer, says which can, in a trait that words the error.
fn demands(layer: &Layer, table: &Table) -> Option<TokenStream> {
    let Layer {
        runtime,
        batch,
        declared,
        bounds,
        instance,
        ..
    } = layer;
    let (ty, written) = (&batch.device.ty, &batch.parameters.bounds);
    // One message has to serve for another device and for this one with other arguments.
    let is_tied = !batch.device.is_parameter;
    let message = if is_tied && written.is_empty() {
        messages::only_for_device(&table.name, &escaped(ty), "{Self}")
    } else if !written.is_empty()
        || batch.open.contains(&true) && matches!(batch.instance, Instance::One)
    {
        messages::unmet_bounds(&table.name, "{Self}")
    } else {
        return None;
    };
    let needs = Vec::from_iter(written.iter().map(|bound| format!("`{}`", escaped(bound))));
    let only_for = is_tied.then(|| format!("is only for `{}`, and ", escaped(ty)));
    let only_for = only_for.unwrap_or_default();
    let note = (!needs.is_empty())
        .then(|| format!("the override {only_for}needs {}", needs.join(", ")))
        .into_iter();
    let alone = layer.over(None);
    Some(quote_spanned! {layer.span=>
        #[diagnostic::on_unimplemented(message = #message, label = "this stack has that table" #(, note = #note)*)]
        trait __Fits<__Instance> {}
        #[diagnostic::do_not_recommend]
        impl<#declared> __Fits<#instance> for #ty where #bounds {}
        impl<__Stack: __Fits<__Instance>, __Instance> #runtime::Serves<__Stack, __Instance> for #alone {}
    })
}

/// Code, as text in one of rustc's templates.
fn escaped(code: impl quote::ToTokens) -> String {
    code_text(code).replace('{', "{{").replace('}', "}}")
}
