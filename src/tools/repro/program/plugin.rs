//! The C that calls a plugin. The plugin's own header, which the program includes, declares its functions.

use super::binding::Binding;
use super::c_text::{decimal, indented, name};
use super::template::TemplateContext;
use crate::gemm::{Block, EntryKind, Group, Operand, Problem, Role, Tile};
use crate::vendor::PLUGIN_HEADER;
use crate::vendor::plugin::{layout_number, scalar_scales, settings};

/// The statements that make the call, and return if it fails.
pub fn body(binding: &Binding, problem: &Problem) -> String {
    if let Some(tile) = binding.tile {
        return tile_call(tile, problem);
    }
    let mut text = format!(
        "gemm_cts_product *products = calloc({0} + 1, sizeof *products);\n\
         gemm_cts_extension *extensions = calloc({0} + 1, sizeof *extensions);\nsize_t count = 0;\n",
        problem.products()
    );
    for (index, group) in problem.groups.iter().enumerate().filter(|(_, group)| group.count > 0) {
        if let Some(fields) = extension(binding, problem, index) {
            let (fields, count) = (indented(&fields), group.count);
            text += &format!(
                "for (size_t i = 0; i < {count}; i++) extensions[count + i] = (gemm_cts_extension){{\n{fields}\n}};\n"
            );
        }
        let fields = indented(&product(binding, problem, index, group));
        text += &format!(
            "for (size_t i = 0; i < {}; i++) products[count++] = (gemm_cts_product){{\n{fields}\n}};\n",
            group.count
        );
    }
    let [bias, amax] = [Role::Bias, Role::Amax].map(|role| address(binding, problem, role, "0, 0"));
    text += &match binding.route.kind {
        EntryKind::Loop => format!(
            "int status = 0;\nfor (size_t i = 0; i < count && !status; i++) status = multiply(me, products + i, extensions + i, 1, {bias}, {amax});\n"
        ),
        _ => format!("int status = multiply(me, products, extensions, count, {bias}, {amax});\n"),
    };
    text + "free(products), free(extensions);\nif (status) return status;"
}

/// `place` is the group and the matrix in it.
fn address(binding: &Binding, problem: &Problem, role: Role, place: &str) -> String {
    if binding.tensors(problem).contains(&role) {
        format!("matrix(&x[{}], {place})", name(role))
    } else {
        "NULL".into()
    }
}

/// `None` if it would be all zeros.
fn extension(binding: &Binding, problem: &Problem, index: usize) -> Option<String> {
    let address = |role| address(binding, problem, role, &format!("{index}, i"));
    let blocks = Role::OF_BLOCKS.into_iter().zip(['a', 'b']).filter_map(|((input, scales, zero_points), field)| {
        let (Block { outer, depth }, layout) = (problem.block(input)?, layout_number(problem, input));
        let [scales, zero_points] = [scales, zero_points].map(address);
        Some(format!(
            ".{field} = {{.scales = {scales}, .zero_points = {zero_points}, .outer = {outer}, .depth = {depth}, .layout = {layout}}},"
        ))
    });
    blocks.chain(problem.aux.then(|| format!(".aux = {},", address(Role::Aux)))).reduce(|all, next| all + "\n" + &next)
}

fn product(binding: &Binding, problem: &Problem, index: usize, group: &Group) -> String {
    let mut lines = vec![format!(".m = {}, .n = {}, .k = {},", group.m, group.n, group.k)];
    for (field, operand) in "abcd".chars().zip([Operand::A, Operand::B, Operand::C, binding.entry.output(problem)]) {
        lines.push(format!(
            ".{field} = {{.data = matrix(&x[{}], {index}, i), .ld = {}, .row_major = {}, .conjugate = {}}},",
            name(operand),
            group.ld[operand],
            u8::from(!problem.lines_are_columns(group, operand)),
            u8::from(problem.is_conjugated(group, operand)),
        ));
    }
    for (field, scalar) in [("alpha", group.alpha), ("beta", group.beta)] {
        lines.push(format!(".{field} = {{{}, {}}},", decimal(scalar.re, false), decimal(scalar.im, false)));
    }
    lines.join("\n")
}

fn tile_call(Tile { units, beta, .. }: Tile, problem: &Problem) -> String {
    let (element, Group { m, n, .. }, beta) = (problem.signature.c, problem.groups[0], decimal(beta, false));
    format!(
        "// The tile is B. A and C are not passed: they are those of a product with the same result.\n\
         const gemm_cts_tile tile = {{.type = \"{element}\", .units = {units}, .rows = {m}, .columns = {n}, .beta = {beta},\n    \
         .in = matrix(&x[B], 0, 0), .out = matrix(&x[D], 0, 0), .stream = me->stream}};\n\
         const char *why = NULL;\nint status = plugin->tile(&tile, &why);\nif (status) return answer(me, status, why);"
    )
}

/// Sets the values and flags of the template `plugin.c`.
pub fn fill_context(binding: &Binding, problem: &Problem, context: &mut TemplateContext) {
    context.value("abi", PLUGIN_HEADER);
    context.flag("tile", binding.tile.is_some());
    context.value("kind", format!("GEMM_CTS_{}", binding.entry.call.kind()).to_ascii_uppercase());
    // It parsed as a signature, so a string literal can hold it.
    let index = binding.entry.types.iter().position(|signature| *signature == problem.signature);
    context.value("spelling", index.and_then(|index| binding.spellings.get(index)).map_or("", String::as_str));

    let epilogue = problem.epilogue;
    let stages = [(epilogue.has_bias(), "BIAS"), (epilogue.has_relu(), "RELU"), (epilogue.has_gelu(), "GELU")];
    let stages = stages.iter().filter(|(present, _)| *present).map(|(_, stage)| format!("GEMM_CTS_{stage}"));
    context.value("epilogue", stages.reduce(|all, stage| format!("{all} | {stage}")).unwrap_or("0".into()));
    context.value("scales", scalar_scales(problem).map(|scale| decimal(scale.into(), false)).join(", "));
    let (workspace_bytes, sms, atomics) = settings(problem);
    context.value("plugin_settings", format!("{workspace_bytes}, /* sms */ {sms}, /* atomics */ {atomics}"));
    context.value("scale_type", problem.element(Role::ScaleA));
}
