//! `#[overlay_table]`.

use device_overlay_syntax::{TableArgs, check_table, messages, path_text};
use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::{Error, Item, Result};

use crate::chain::{self, Answers, Asker};
use crate::description::{Interface, Table};
use crate::{export, identity};

pub fn start(tokens: TokenStream, item: &Item) -> Result<TokenStream> {
    let args: TableArgs = syn::parse2(tokens.clone())?;
    check_table(&args, item)?;
    let paths = args.interfaces.iter();
    let checks = paths.map(|path| chain::expect_declaration(path, messages::not_an_interface));
    let question = chain::ask(
        &args.interfaces,
        Asker::Table,
        tokens,
        item,
        export::silent(item),
    );
    Ok(quote! {
        #[allow(dead_code)]
        #item
        #(#checks)*
        #question
    })
}

pub fn finish(answers: &Answers, args: TokenStream, item: &Item) -> Result<TokenStream> {
    let Item::Struct(item) = item else {
        unreachable!("only a struct passes the check")
    };
    let args: TableArgs = syn::parse2(args)?;
    let mut table = Table {
        id: identity::declaration(&item.ident),
        name: item.ident.unraw().to_string(),
        home: identity::current_crate(),
        is_shared: args.shared,
        interfaces: Vec::new(),
    };
    for (path, description) in args.interfaces.iter().zip(&answers.descriptions) {
        let mut interface: Interface = description.interface(path)?.clone();
        if table.lists(&interface) {
            let message = messages::interface_twice(&path_text(path));
            return Err(Error::new_spanned(path, message));
        }
        if let Some(last) = path.segments.last() {
            interface.name = last.ident.unraw().to_string();
        }
        table.interfaces.push(interface);
    }
    let runtime = &answers.runtime;
    Ok(export::described(
        runtime,
        &item.vis,
        &item.ident,
        table.id,
        &table,
    ))
}
