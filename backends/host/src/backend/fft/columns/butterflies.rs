//! Short transforms, on vectors of complex values.

use std::f64::consts::FRAC_1_SQRT_2;

/// Complex values side by side.
pub(super) trait Lanes: Copy {
    /// `value` in every real and imaginary part.
    fn splat(value: f64) -> Self;
    fn add(self, other: Self) -> Self;
    fn sub(self, other: Self) -> Self;
    /// Part by part.
    fn mul(self, other: Self) -> Self;
    /// `self + a·b`, part by part.
    fn add_product(self, a: Self, b: Self) -> Self;
    /// Exchanges each value's two parts, and flips the signs that are set in `signs`.
    fn turn(self, signs: Self) -> Self;
}

#[inline(always)]
fn both<V: Lanes>(a: V, b: V) -> [V; 2] {
    [a.add(b), a.sub(b)]
}

/// The transform of `x`, in the direction for which `quarter` makes a quarter turn.
#[inline(always)]
pub(super) fn transform<V: Lanes, const RADIX: usize>(x: &mut [V; RADIX], quarter: V) {
    match x[..] {
        [a, b] => x.copy_from_slice(&both(a, b)),
        [a, b, c] => x.copy_from_slice(&three([a, b, c], quarter)),
        [a, b, c, d] => x.copy_from_slice(&four([a, b, c, d], quarter)),
        [a, b, c, d, e] => x.copy_from_slice(&five([a, b, c, d, e], quarter)),
        [a, b, c, d, e, f, g, h] => x.copy_from_slice(&eight([a, b, c, d, e, f, g, h], quarter)),
        _ => unreachable!("no pass has radix {RADIX}"),
    }
}

#[inline(always)]
fn three<V: Lanes>([a, b, c]: [V; 3], quarter: V) -> [V; 3] {
    let [sum, difference] = both(b, c);
    let turned = difference.turn(quarter).mul(V::splat(0.866_025_403_784_438_6));
    let [one, two] = both(a.add_product(sum, V::splat(-0.5)), turned);
    [a.add(sum), one, two]
}

#[inline(always)]
fn four<V: Lanes>([a, b, c, d]: [V; 4], quarter: V) -> [V; 4] {
    let ([even_sum, even_difference], [odd_sum, odd_difference]) = (both(a, c), both(b, d));
    let [zero, two] = both(even_sum, odd_sum);
    let [one, three] = both(even_difference, odd_difference.turn(quarter));
    [zero, one, two, three]
}

#[inline(always)]
fn five<V: Lanes>([a, b, c, d, e]: [V; 5], quarter: V) -> [V; 5] {
    // Of one fifth of a turn, and of two.
    let (cos_1, cos_2) = (V::splat(0.309_016_994_374_947_45), V::splat(-0.809_016_994_374_947_5));
    let (sin_1, sin_2) = (V::splat(0.951_056_516_295_153_5), V::splat(0.587_785_252_292_473_1));
    let ([outer_sum, outer_difference], [inner_sum, inner_difference]) = (both(b, e), both(c, d));
    let [one, four] = both(
        a.add_product(outer_sum, cos_1).add_product(inner_sum, cos_2),
        outer_difference.mul(sin_1).add_product(inner_difference, sin_2).turn(quarter),
    );
    let [two, three] = both(
        a.add_product(outer_sum, cos_2).add_product(inner_sum, cos_1),
        outer_difference.mul(sin_2).sub(inner_difference.mul(sin_1)).turn(quarter),
    );
    [a.add(outer_sum).add(inner_sum), one, two, three, four]
}

#[inline(always)]
fn eight<V: Lanes>(x: [V; 8], quarter: V) -> [V; 8] {
    let even = four([x[0], x[2], x[4], x[6]], quarter);
    let odd = four([x[1], x[3], x[5], x[7]], quarter);
    let half_root = V::splat(FRAC_1_SQRT_2);
    let [zero, four] = both(even[0], odd[0]);
    let [one, five] = both(even[1], odd[1].turn(quarter).add(odd[1]).mul(half_root));
    let [two, six] = both(even[2], odd[2].turn(quarter));
    let [three, seven] = both(even[3], odd[3].turn(quarter).sub(odd[3]).mul(half_root));
    [zero, one, two, three, four, five, six, seven]
}
