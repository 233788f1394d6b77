//! Cycles among dependencies.

/// Cycles that share no node, each as a chain that ends where it starts. `edges[a]` lists what
/// node `a` depends on. There is at least one if the graph has any.
pub fn cycles(edges: &[Vec<usize>]) -> Vec<Vec<usize>> {
    #[derive(Clone, Copy, PartialEq)]
    enum Visit {
        Never,
        OnPath,
        Finished,
    }

    let mut visits = vec![Visit::Never; edges.len()];
    let mut found = Vec::new();
    for start in 0..edges.len() {
        // An explicit stack, since a chain of ten thousand dependencies would overflow the real one.
        let mut path = Vec::new();
        if visits[start] == Visit::Never {
            visits[start] = Visit::OnPath;
            path.push((start, edges[start].iter()));
        }
        while let Some((node, untried)) = path.last_mut() {
            match untried.next().map(|&next| (next, visits[next])) {
                None => {
                    visits[*node] = Visit::Finished;
                    path.pop();
                }
                Some((next, Visit::Never)) => {
                    visits[next] = Visit::OnPath;
                    path.push((next, edges[next].iter()));
                }
                Some((next, Visit::OnPath)) => {
                    let entry = path
                        .iter()
                        .rposition(|(node, _)| *node == next)
                        .unwrap_or_default();
                    let members: Vec<usize> = path
                        .drain(entry..)
                        .map(|(node, _)| node)
                        .chain([next])
                        .collect();
                    members
                        .iter()
                        .for_each(|&member| visits[member] = Visit::Finished);
                    found.push(members);
                }
                Some((_, Visit::Finished)) => {}
            }
        }
    }
    found
}
