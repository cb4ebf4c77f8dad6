//! A Mermaid flowchart of how stacks share tables.

use indexmap::IndexSet;

use overlay_model::{Model, StackId};

/// An arrow's number is the table's position in the stack; a dotted one is there in some builds.
pub(super) fn diagram(model: &Model, stacks: &[StackId]) -> String {
    let mut tables = IndexSet::new();
    let (mut nodes, mut arrows) = (String::new(), String::new());
    for (index, stack) in stacks.iter().map(|&id| &model.stacks[id]).enumerate() {
        nodes += &format!("    s{index}([\"{}\"])\n", escape(&stack.path));
        for (position, layer) in stack.layers.iter().enumerate() {
            let (table, _) = tables.insert_full(layer.table);
            let always = model.builds.implies(stack.cond, layer.cond);
            let arrow = if always { "-->" } else { "-.->" };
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
