// As much of glam as the random programs use, for rustc.
use std::ops::*;

#[derive(Clone, Copy)]
pub struct Mask<const N: usize>([bool; N]);

impl<const N: usize> Mask<N> {
    pub fn any(self) -> bool { self.0.contains(&true) }
    pub fn all(self) -> bool { !self.0.contains(&false) }
}

pub trait Step {
    fn step(self, rhs: Self) -> Self;
}
impl Step for f32 {
    fn step(self, rhs: f32) -> f32 { if rhs < self { 0.0 } else { 1.0 } }
}
impl Step for f64 {
    fn step(self, rhs: f64) -> f64 { if rhs < self { 0.0 } else { 1.0 } }
}

macro_rules! operators {
    ($V:ident, $T:ident: $($Op:ident $op:ident),*) => {$(
        impl $Op for $V {
            type Output = $V;
            fn $op(self, rhs: $V) -> $V { $V::from(self.zip(rhs, $Op::$op)) }
        }
        impl $Op<$T> for $V {
            type Output = $V;
            fn $op(self, rhs: $T) -> $V { self.$op($V::splat(rhs)) }
        }
        impl $Op<$V> for $T {
            type Output = $V;
            fn $op(self, rhs: $V) -> $V { $V::splat(self).$op(rhs) }
        }
    )*};
}

macro_rules! unary {
    ($V:ident: $Op:ident $op:ident) => {
        impl $Op for $V {
            type Output = $V;
            fn $op(self) -> $V { $V::from(self.parts().map($Op::$op)) }
        }
    };
}

macro_rules! vector {
    ($V:ident, $T:ident, $N:literal, $reversed:ident: $($c:ident)*) => {
        #[derive(Clone, Copy, PartialEq)]
        pub struct $V { $(pub $c: $T),* }

        impl $V {
            fn from([$($c),*]: [$T; $N]) -> $V { $V { $($c),* } }
            fn parts(self) -> [$T; $N] { [$(self.$c),*] }
            fn zip<R>(self, rhs: $V, f: fn($T, $T) -> R) -> [R; $N] { [$(f(self.$c, rhs.$c)),*] }

            pub fn new($($c: $T),*) -> $V { $V { $($c),* } }
            pub fn splat(value: $T) -> $V { $V::from([value; $N]) }
            pub fn $reversed(self) -> $V { let mut parts = self.parts(); parts.reverse(); $V::from(parts) }
            pub fn min(self, rhs: $V) -> $V { $V::from(self.zip(rhs, $T::min)) }
            pub fn max(self, rhs: $V) -> $V { $V::from(self.zip(rhs, $T::max)) }
            pub fn dot(self, rhs: $V) -> $T { (self * rhs).parts().into_iter().reduce(Add::add).unwrap() }
            pub fn cmpeq(self, rhs: $V) -> Mask<$N> { Mask(self.zip(rhs, |a, b| a == b)) }
            pub fn cmpne(self, rhs: $V) -> Mask<$N> { Mask(self.zip(rhs, |a, b| a != b)) }
            pub fn cmplt(self, rhs: $V) -> Mask<$N> { Mask(self.zip(rhs, |a, b| a < b)) }
            pub fn cmple(self, rhs: $V) -> Mask<$N> { Mask(self.zip(rhs, |a, b| a <= b)) }
            pub fn select(mask: Mask<$N>, a: $V, b: $V) -> $V {
                $V::from(std::array::from_fn(|i| if mask.0[i] { a } else { b }.parts()[i]))
            }
        }
        operators!($V, $T: Add add, Sub sub, Mul mul, Div div, Rem rem);
    };
}

macro_rules! integers {
    ($($V:ident $T:ident),*) => {$(
        operators!($V, $T: BitAnd bitand, BitOr bitor, BitXor bitxor, Shl shl, Shr shr);
        unary!($V: Not not);
    )*};
}

macro_rules! floats {
    ($($V:ident $T:ident),*) => {$(
        impl $V {
            pub fn abs(self) -> $V { $V::from(self.parts().map($T::abs)) }
            pub fn floor(self) -> $V { $V::from(self.parts().map($T::floor)) }
            pub fn trunc(self) -> $V { $V::from(self.parts().map($T::trunc)) }
            pub fn step(self, rhs: $V) -> $V { $V::from(self.zip(rhs, $T::step)) }
            pub fn is_nan(self) -> bool { self.parts().into_iter().any($T::is_nan) }
            pub fn is_finite(self) -> bool { self.parts().into_iter().all($T::is_finite) }
        }
        unary!($V: Neg neg);
    )*};
}

macro_rules! casts {
    ($name:ident $To:ident: $($V:ident)*) => {$(
        impl $V {
            pub fn $name(self) -> $To { $To::from(self.parts().map(|part| part as _)) }
        }
    )*};
}

vector!(UVec2, u32, 2, yx: x y);
vector!(UVec3, u32, 3, zyx: x y z);
vector!(IVec2, i32, 2, yx: x y);
vector!(IVec4, i32, 4, wzyx: x y z w);
vector!(U8Vec4, u8, 4, wzyx: x y z w);
vector!(I16Vec2, i16, 2, yx: x y);
vector!(Vec2, f32, 2, yx: x y);
vector!(Vec3, f32, 3, zyx: x y z);
vector!(DVec2, f64, 2, yx: x y);
vector!(DVec3, f64, 3, zyx: x y z);
integers!(UVec2 u32, UVec3 u32, IVec2 i32, IVec4 i32, U8Vec4 u8, I16Vec2 i16);
floats!(Vec2 f32, Vec3 f32, DVec2 f64, DVec3 f64);
unary!(IVec2: Neg neg);
unary!(IVec4: Neg neg);
unary!(I16Vec2: Neg neg);
casts!(as_i16vec2 I16Vec2: UVec2 IVec2 Vec2 DVec2);
casts!(as_u8vec4 U8Vec4: IVec4);
casts!(as_ivec4 IVec4: U8Vec4);
casts!(as_uvec2 UVec2: IVec2 I16Vec2 Vec2 DVec2);
casts!(as_ivec2 IVec2: UVec2 I16Vec2 Vec2 DVec2);
casts!(as_vec2 Vec2: UVec2 IVec2 I16Vec2 DVec2);
casts!(as_dvec2 DVec2: UVec2 IVec2 I16Vec2 Vec2);
casts!(as_uvec3 UVec3: Vec3 DVec3);
casts!(as_vec3 Vec3: UVec3 DVec3);
casts!(as_dvec3 DVec3: UVec3 Vec3);
