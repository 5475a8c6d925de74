use super::*;

/// Points on a line, where the label changes with the sign and the distance.
fn rows_and_labels() -> (Vec<Vec<f32>>, Vec<usize>) {
    let places: Vec<f32> = (0..31).map(|at| (at * 7 % 31) as f32 / 5.0 - 3.05).collect();
    let row = |x: &f32| places.iter().map(|other| (-(x - other).powi(2)).exp()).collect();
    let label = |x: &f32| if x.abs() > 2.0 { 2 } else { usize::from(*x > 0.0) };
    (places.iter().map(row).collect(), places.iter().map(label).collect())
}

#[test]
fn a_label_in_two_places_is_learnt_from_rows_in_parts() {
    let (rows, labels) = rows_and_labels();
    let basis = Basis::new(&rows);
    let mut moments = basis.moments(&rows[..9], &labels[..9], 3);
    moments.add(&basis.moments(&rows[9..], &labels[9..], 3));
    let discriminant = basis.solve(&moments, 0.1).discriminant();
    for (row, label) in rows.iter().zip(labels) {
        let scores = discriminant.scores(row);
        assert!(scores.iter().all(|score| *score <= scores[label]), "{scores:?} for {label}");
    }
}

#[test]
fn a_row_that_is_left_out_scores_as_in_a_fit_without_it() {
    let (rows, labels) = rows_and_labels();
    let basis = Basis::new(&rows);
    let left_out = basis.solve(&basis.moments(&rows, &labels, 3), 1.0).left_out(&rows, &labels);
    for (at, quick) in left_out.iter().enumerate() {
        let (mut others, mut their_labels) = (rows.clone(), labels.clone());
        others.remove(at);
        their_labels.remove(at);
        let solution = basis.solve(&basis.moments(&others, &their_labels, 3), 1.0);
        let slow = solution.discriminant().scores(&rows[at]);
        // They differ by the ridge, which the second fit estimates from one row fewer.
        assert!(quick.iter().zip(&slow).all(|(a, b)| (a - b).abs() < 0.01), "{quick:?} {slow:?}");
    }
}
