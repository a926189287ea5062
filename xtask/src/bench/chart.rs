//! The rows against PETSc, as a bar chart of their ratios.

use super::report::Row;

const LABELS: f64 = 190.0;
const BARS: f64 = 400.0;
const ROW: f64 = 17.0;
const TOP: f64 = 46.0;

pub fn svg(rows: &[Row]) -> String {
    let rows: Vec<_> = rows.iter().filter(|row| row.peer == "petsc").collect();
    let most = rows.iter().map(|row| row.ratio()).fold(1.0, f64::max).ceil();
    let (x, bottom) = (|ratio| LABELS + BARS * ratio / most, TOP + ROW * rows.len() as f64);
    let (width, height) = (LABELS + BARS + 50.0, bottom + 10.0);
    let mut lines = vec![
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="12">"#
        ),
        r#"<rect width="100%" height="100%" fill="white"/>"#.into(),
        format!(
            r#"<text x="{LABELS}" y="16" font-size="14">PETSc's time over starforest's</text>"#
        ),
    ];
    for tick in 0..=most as u32 {
        let (at, colour) = (x(tick.into()), if tick == 1 { "black" } else { "lightgrey" });
        lines.push(format!(r#"<path d="M{at:.1} {}V{bottom}" stroke="{colour}"/>"#, TOP - 6.0));
        lines.push(format!(
            r#"<text x="{at:.1}" y="{}" text-anchor="middle">{tick}</text>"#,
            TOP - 10.0
        ));
    }
    for (number, row) in rows.iter().enumerate() {
        let (top, ratio, Row { name, op, .. }) = (TOP + ROW * number as f64, row.ratio(), row);
        let (end, base) = (x(ratio), top + 11.0);
        lines.extend([
            format!(r#"<text x="{}" y="{base}" text-anchor="end">{name} {op}</text>"#, LABELS - 8.0),
            format!(r#"<path d="M{LABELS} {top}H{end:.1}v13H{LABELS}z" fill="steelblue" opacity=".85"/>"#),
            format!(r#"<text x="{:.1}" y="{base}">{ratio:.1}</text>"#, end + 5.0),
        ]);
    }
    lines.join("\n") + "\n</svg>\n"
}
