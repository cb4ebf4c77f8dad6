//! A Mermaid flowchart of how stacks share tables.

use indexmap::IndexSet;

use super::conditions::When;
use super::grid::Grid;

/// An arrow's number is the table's position in the stack; a dotted one is there in some builds.
pub(super) fn diagram(grid: &Grid) -> String {
    let model = grid.model;
    let mut tables = IndexSet::new();
    let (mut nodes, mut arrows) = (String::new(), String::new());
    for (index, (device, layers)) in grid.devices.iter().zip(&grid.layers).enumerate() {
        if !device.is_stack() {
            tables.extend(layers.iter().map(|it| it.0));
            continue;
        }
        nodes += &format!("    s{index}([\"{}\"])\n", escape(device.title(model)));
        for (position, (table, when)) in layers.iter().enumerate() {
            let (table, _) = tables.insert_full(*table);
            let arrow = if *when == When::Always { "-->" } else { "-.->" };
            arrows += &format!("    s{index} {arrow}|{}| t{table}\n", position + 1);
        }
    }
    for (index, &id) in tables.iter().enumerate() {
        nodes += &format!("    t{index}[\"{}\"]\n", escape(&model.tables[id].path));
    }
    format!("flowchart LR\n{nodes}{arrows}")
}

fn escape(text: &str) -> String {
    let escaped = text.chars().map(|c| match c {
        _ if c.is_alphanumeric() || ":._".contains(c) => c.to_string(),
        _ => format!("#{};", c as u32),
    });
    escaped.collect()
}
