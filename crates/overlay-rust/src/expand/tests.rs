//! The macro expander, held to rustc: each case is expanded by both.

use crate::expand::{Allowance, Macro, Rules};
use crate::text::Span;
use crate::text::lexer::flat;

/// Without spaces, and without the round brackets that keep an expression whole.
fn squeezed(text: &str) -> String {
    let tokens = flat(text, Span::whole(text)).map(|token| token.span.of(text));
    tokens
        .filter(|token| !matches!(*token, "(" | ")"))
        .collect()
}

fn expand(rules: &str, call: &str) -> String {
    let read = Rules::read(rules, Span::whole(rules)).unwrap();
    let definition = Macro {
        rules: &read,
        text: rules,
        krate: 0,
        edition: 2024,
    };
    definition
        .expand(call, Span::whole(call), &mut Allowance(1 << 20))
        .unwrap()
        .text
}

/// Each rule's body is a `stringify!`, so that rustc hands over its expansion as text.
macro_rules! cases {
    ($($name:ident { $($rules:tt)* } $([$($call:tt)*])*)*) => {$(
        #[test]
        fn $name() {
            #[allow(unused_macro_rules)]
            macro_rules! case { $($rules)* }
            let rules = stringify!($($rules)*);
            $(
                let ours = expand(rules, stringify!($($call)*));
                assert_eq!(squeezed(&ours), format!("stringify!{}", squeezed(case!($($call)*))));
            )*
        }
    )*};
}

cases! {
    expressions { ($($e:expr),*) => { stringify!($([$e])*) } }
        [a, -1.5e-3, a < b, c > d, f::<A, B>(x), <A as B<C, D>>::f(), |a, b| a, || -> u8 { 1 }]
        [x as Foo<A, B>, S { a, b }, if a { b } else if c { d } else { e }, match x { _ => 1 }.f()?]
        [.., a.., ..=b, &raw const x, &mut *x, 'a: loop { break 'a 1 }, for S { a } in b {}, t.0.1]
        [if let Some(x) | None = y && z {}, return, unsafe { x } + 1, async move {}, m![a, b], b'\'']
    expressions_without_commas { ($($e:expr)*) => { stringify!($([$e])*) } }
        [1 2 a::b "c" x.y true]
    types { ($($t:ty)*) => { stringify!($([$t])*) } }
        [f32 f64 Vec<Vec<u8>> &'a mut [u8] *const T fn(u8) -> u8 dyn Fn(u8) -> u8 + Send + 'a]
        [<A as B>::C a::b::<{ N }> [u8; 4] for<'a> unsafe extern "C" fn() impl A<B = C> _]
    split_angles { (Outer<$t:ty> = $rest:tt) => { stringify!($t | $rest) } }
        [Outer<Inner<u8>> = x]
    patterns { ($($p:pat),* => $($q:pat_param)|*) => { stringify!($([$p])* $([$q])*) } }
        [a | b, &(x, y), ref mut z @ 1..=5, S { .. }, -1, A::B(_), 0.. => a | b::C]
    items { ($($i:item)*) => { stringify!($([$i])*) } }
        [#[a] pub(crate) fn f<const N: usize>() -> A<{ N }> where T: Fn() -> u8 {} struct S(u8); m! {} use a::{b};]
        [const X: S = S { a: 1 }; unsafe impl<T> A for B {} extern "C" {} mod m; static mut Y: u8 = 1;]
    statements { ($($s:stmt);*) => { stringify!($([$s])*) } }
        [f(x); a = b]
    small_fragments { ($v:vis $i:ident $l:lifetime $n:literal $b:block $p:path, $(#[$m:meta])*) => { stringify!($v $i $l $n $b $p $($m)|*) } }
        [pub(in a::b) r#fn 'a -1 { x } a::B<C>, #[a] #[b::c = "d"] #[e(f)]]
        [x 'static true {} ::a,]
    joined_punctuation { ($($t:tt)*) => { stringify!($($t)a*) } }
        [=> :: ..= <<= && = > 'a 1.0 -> #!]
    first_rule_that_matches {
        (= $t:tt) => { stringify!(one) };
        (== $t:tt) => { stringify!(two) };
        ($i:ident) => { stringify!(name) };
        ($l:literal) => { stringify!(literal) };
        ($($t:tt)*) => { stringify!(other) };
    }
        [= a] [== a] [a] [_] [1] [a b] []
    nested_repetitions { ($p:ident $($a:ident: [$($b:ident)* $(; $c:tt)?]),+ $(,)?) => { stringify!($($($p $a $b)&* $($c)?);+) } }
        [p x: [a b; 1], y: [], z: [c],]
}

#[test]
fn a_forwarded_fragment_is_one_token_and_no_name() {
    let forwarded = expand("($t:ty, $u:ty) => { $t, $u }", "Vec<u8>, f32");
    let rules =
        "($a:tt, $b:ident) => { name }; ($a:tt, f32) => { word }; ($a:tt, $b:ty) => { $b $a }";
    assert_eq!(squeezed(&expand(rules, &forwarded)), "f32Vec<u8>");
}

#[test]
fn doc_comments_are_attributes() {
    let expanded = expand(
        "($(#[$m:meta])+ $i:ident) => { $([$m])+ $i }",
        "/// a\n/// b\n#[c] x",
    );
    assert_eq!(squeezed(&expanded), r#"[doc=""][doc=""][c]x"#);
}

/// Each case is expanded by the real crate too, into a `stringify!`.
macro_rules! like_the_crate {
    ($($name:ident: $ours:path, $theirs:path, $({ $($call:tt)* })*)*) => {$(
        #[test]
        fn $name() {
            use $theirs as theirs;
            $(
                let call = stringify!($($call)*);
                let ours = $ours(call, Span::whole(call), &mut Allowance(1 << 20)).unwrap().text;
                let expected: &[&str] = &theirs! { $($call)* };
                let expected = expected.iter().map(|it| format!("stringify!({it}),"));
                assert_eq!(tokens(&ours), tokens(&format!("[{}]", String::from_iter(expected))));
            )*
        }
    )*};
}

fn tokens(text: &str) -> Vec<String> {
    let tokens = flat(text, Span::whole(text));
    tokens.map(|token| token.span.of(text).into()).collect()
}

like_the_crate! {
    paste: super::paste, paste::paste,
        { [stringify!(fn [<sin _f32>]() {} [<a 1 "b-c" _ r#fn>] [<'a b>] [a < b] x[<y>]),] }
        { [stringify!([<ABc_dE:lower>] [<ABc_dE:upper>] [<ABc_dE:snake>] [<_aBC__de_:camel>]),] }
        { [stringify!([<get_ FastMath:snake:upper _x>] ({ [[<deep er>]] })),] }
        { [stringify!(#[doc = "a " b:upper "c"] #[cfg(all(feature = "x" y))] #[a = b] #[c([<d e>])]),] }
    pastey: super::paste, pastey::paste,
        { [stringify!(fn [<sin _f32>]() {} [<a 1 "b" _ r#fn>] [<# lo op>] [<a 'b'>]),] }
        { [stringify!([<_aBC__de_:upper_camel>] [<_aBC__de_:lower_camel>] [<_aBC__de_:camel_edge>]),] }
        { [stringify!([<ABc_dE:snake>] [<vec_f32:replace("f32", "f64") _x>] [<aba:replace(a, c)>]),] }
    seq: super::seq, seq_macro::seq,
        { N in 0..3 { [#(stringify!(fn id~N() -> u32 { N + M } a~M),)*] } }
        { N in 1..=2 { [stringify!(N), #(stringify!(x.N),)* #(stringify!([N]),)*] } }
        { N in 08..=11 { [#(stringify!(a~N N),)*] } }
        { N in 0x09..0x0C { [#(stringify!(a~N N),)*] } }
        { N in 0b01..0b11u8 { [#(stringify!(a~N N),)*] } }
        { N in 'a'..='c' { [#(stringify!(x~N N),)*] } }
        { N in b'x'..=b'z' { [#(stringify!(x~N N),)*] } }
        { N in 2..2 { [#(stringify!(N),)*] } }
        { N in 7..8 { [stringify!(whole~N),] } }
}
