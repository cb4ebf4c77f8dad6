//! `async fn`, `impl Trait` results, generic associated types, and bounds on `Self`.

use core::pin::pin;
use core::task::{Context, Poll, Waker};

use device_overlay::{device_override, overlay_stack, overlay_table, overridable};

#[overridable]
pub trait Queue {
    async fn flush(&mut self) -> usize {
        self.pending().await + 1
    }
    async fn pending(&self) -> usize;
    async fn name(&self, _fallback: &str) -> &str {
        "base"
    }
    async fn idle() {}
    fn read(value: u8) -> impl Future<Output = u8> + Send + 'static;
    fn each<T: Copy>(&self, x: T) -> impl Iterator<Item = T> {
        [x; 3].into_iter()
    }
    fn words(&self, _separator: &str) -> impl Iterator<Item = &str> + '_;
    fn fork(&self) -> Self
    where
        Self: Clone,
    {
        self.clone()
    }
}

#[overlay_table(Queue)]
pub struct Own;

#[overlay_table(Queue)]
pub struct Family;

/// Neither `Clone` nor `'static`.
#[overlay_stack(tables(Own, Family), implements(Queue))]
pub struct Stream<'a> {
    text: &'a str,
    flushes: usize,
}

#[device_override(table = Own)]
impl Queue for Stream<'_> {
    async fn flush(&mut self) -> usize {
        self.flushes += 1;
        Next::flush(self).await * 10
    }
    async fn pending(&self) -> usize {
        self.flushes
    }
    fn words(&self, _: &str) -> impl Iterator<Item = &str> + '_ {
        self.text.split(' ')
    }
}

#[device_override(table = Family)]
async fn name(&self, fallback: &str) -> &str {
    &Next::name(self, fallback).await[1..]
}

#[device_override(table = Family)]
fn read(value: u8) -> impl Future<Output = u8> + Send + 'static {
    core::future::ready(value + 1)
}

#[device_override(table = Family)]
fn each<T: Copy>(&self, x: T) -> impl Iterator<Item = T> {
    Next::each::<T>(self, x).skip(1)
}

#[device_override(table = Family)]
fn fork(&self) -> Self
where
    Self: Clone,
{
    Next::fork(self)
}

fn now<T>(future: impl Future<Output = T>) -> T {
    match pin!(future).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(value) => value,
        Poll::Pending => panic!("nothing here waits"),
    }
}

#[test]
fn async_functions() {
    let mut stream = Stream {
        text: "",
        flushes: 0,
    };
    assert_eq!(now(stream.flush()), 20);
    assert_eq!(now(stream.name(&String::from("brief"))), "ase");
    now(Stream::idle());
}

#[test]
fn opaque_results_keep_their_declared_bounds() {
    fn send<T: Send + 'static>(value: T) -> T {
        value
    }
    let text = "a b".to_owned();
    let stream = Stream {
        text: &text,
        flushes: 0,
    };
    assert_eq!(now(send(Stream::read(1))), 2);
    assert_eq!(String::from_iter(stream.each('x')), "xx");
    assert_eq!(Vec::from_iter(stream.words(" ")), ["a", "b"]);
}

#[overridable]
pub trait Storage {
    type Vector<T: Copy>: AsRef<[T]>;
    type Items<'a>: Iterator<Item = &'a u8>
    where
        Self: 'a;
    const EMPTY: Self::Vector<u8>;

    fn splat<T: Copy>(x: T) -> Self::Vector<T>;
    fn items(&self) -> Self::Items<'_>;
    fn load(&self) -> impl Future<Output = usize> + Send {
        async { 0 }
    }
}

#[overlay_table(Storage)]
pub struct Arrays;

#[overlay_stack(tables(Arrays))]
pub struct Lanes<const N: usize>([u8; N]);

#[overlay_stack]
#[device_override(table = Arrays)]
impl<const N: usize> Storage for Lanes<N> {
    type Vector<T: Copy> = [T; N];
    type Items<'a> = core::slice::Iter<'a, u8>;
    const EMPTY: [u8; N] = [0; N];

    fn splat<T: Copy>(x: T) -> Self::Vector<T> {
        [x; N]
    }
    fn items(&self) -> Self::Items<'_> {
        self.0.iter()
    }
    async fn load(&self) -> usize {
        self.items().count()
    }
}

/// A plain trait on top of an interface may rely on the device being `Sized`.
trait Kernel: Storage {
    fn total(self) -> usize {
        self.items().count() + Self::splat('x').as_ref().len() + Self::EMPTY.as_ref().len()
    }
}

impl<D: Storage> Kernel for D {}

#[test]
fn generic_associated_types() {
    assert_eq!(Lanes::<2>::splat('x'), ['x', 'x']);
    assert_eq!(Lanes([1, 2, 3]).total(), 9);
}

#[test]
fn an_async_override_gives_a_declared_future() {
    assert_eq!(now(Lanes([1, 2]).load()), 2);
}
