//! The C that describes a product to an Lt-like API.

use super::arguments::CallText;
use super::binding::Binding;
use super::c_text::indented;
use super::template::TemplateContext;
use crate::gemm::Layout;
use crate::vendor::{Attribute, Helper, LtProduct, Setting};

/// The statements for one product. Functions that they need are added to `helpers`.
pub fn product(call: &CallText, name: &str, helpers: &mut String) -> String {
    let orders = LtProduct::orders(call.binding.constants(), call.problem);
    if let [only] = orders {
        return in_order(call, *only);
    }
    for &order in orders {
        let body = indented(&format!("(void)i;\n{}\nreturn 0;", in_order(call, order)));
        *helpers += &format!("static int {name}_{order}(Caller *me, const Buffer *x, size_t i) {{\n{body}\n}}\n\n");
    }
    let member = if call.member_of.is_some() { "i" } else { "0" };
    format!(
        "// Where the library declines row order, the same product in column order stands in.\n\
         int status = {name}_row(me, x, {member});\nif (DECLINED(status)) status = {name}_col(me, x, {member});\n\
         if (status) return status;"
    )
}

fn in_order(call: &CallText, order: Layout) -> String {
    let CallText { binding, problem, invalid, .. } = *call;
    let constants = binding.constants();
    let product = LtProduct::new(binding.entry, constants, problem, invalid, order);
    let set = |helper, object: &str, settings: &[(Attribute, i32, Setting)]| -> String {
        let statement = |&(attribute, number, setting): &(Attribute, i32, Setting)| {
            let value = match setting {
                Setting::Int8(value) => format!("int8_t, {value}"),
                Setting::Int16(value) => format!("int16_t, {value}"),
                Setting::Int32(value) => format!("int32_t, {value}"),
                Setting::Int64(value) => format!("int64_t, {value}"),
                Setting::Address(role) => format!("void *, {}", call.address(role)),
                Setting::Alignment([one, other]) => {
                    format!("uint32_t, ALIGNMENT({}, {})", call.address(one), call.address(other))
                }
            };
            format!("SET({}, {object}, {number} /* {attribute} */, {value});\n", binding.helper(helper))
        };
        settings.iter().map(statement).collect()
    };
    let mut text = format!(
        "void *descriptor, *layout_a, *layout_b, *layout_c, *layout_d, *offer;\n\
         TRY({}(&descriptor, /* compute */ {}, /* scale type */ {}));\n",
        binding.helper(Helper::CreateDescriptor),
        constants.compute(problem),
        constants.types[&problem.signature.scalar()]
    );
    text += &set(Helper::SetDescriptor, "descriptor", &product.descriptor);
    if !product.emulation.is_empty() {
        let (create, attach) = (binding.helper(Helper::CreateEmulation), binding.helper(Helper::SetDescriptor));
        text += &format!("void *emulation;\nTRY({create}(&emulation));\n");
        text += &set(Helper::SetEmulation, "emulation", &product.emulation);
        text += &format!(
            "SET({attach}, descriptor, {}, void *, emulation);\n",
            constants.attributes[&Attribute::Emulation]
        );
    }
    for (object, layout) in ["layout_a", "layout_b", "layout_c", "layout_d"].into_iter().zip(&product.layouts) {
        let (create, element) = (binding.helper(Helper::CreateLayout), layout.element);
        text += &format!(
            "TRY({create}(&{object}, {} /* {element} */, /* rows */ {}, /* columns */ {}, /* ld */ {}));\n",
            constants.types[&element], layout.rows, layout.columns, layout.ld
        );
        text += &set(Helper::SetLayout, object, &layout.settings);
    }
    let objects = "descriptor, layout_a, layout_b, layout_c, layout_d";
    if let Some(configuration) = binding.forced {
        let types = product.types(constants, problem).map(|number| number.to_string()).join(", ");
        text += &format!(
            "// The configuration is {configuration}.\nResult algorithm = {{0}}, checked = {{0}};\noffer = algorithm;\n\
             TRY({}(me->handle, /* compute, scale and matrix types */ {types}, /* id */ {}, offer));\n",
            binding.helper(Helper::CreateAlgorithm),
            configuration.id()
        );
        text +=
            &set(Helper::SetAlgorithm, "offer", &LtProduct::configuring(constants, configuration).unwrap_or_default());
        text += &format!(
            "me->full_reduction &= {};\nint status = offered({}(me->handle, {objects}, offer, checked));\n",
            i32::from(LtProduct::reduces_fully(constants, configuration)),
            binding.helper(Helper::CheckAlgorithm)
        );
    } else {
        text += &format!("void *preference;\nTRY({}(&preference));\n", binding.helper(Helper::CreatePreference));
        text += &set(Helper::SetPreference, "preference", &product.preference);
        text += &format!("int status = choose(me, {objects}, preference, &offer);\n");
    }
    text += "if (status) return status;\n";
    if let Some(at) =
        constants.attributes.get(&Attribute::HeuristicWorkspace).filter(|_| problem.has_explicit_workspace())
    {
        let result = if binding.forced.is_some() { "checked" } else { "offer" };
        text +=
            &format!("use_workspace(me, *(size_t *)((char *){result} + {at})); // All that the algorithm asks for.\n");
    }
    format!("{text}{});\nif (status) return status;", call.code("status = offered(", Some(order)))
}

/// Sets the values and flags of the template `lt.c`.
pub fn fill_context(binding: &Binding, context: &mut TemplateContext) {
    let attributes = &binding.constants().attributes;
    context.value("result_words", (attributes[&Attribute::HeuristicSize] as usize).div_ceil(8));
    context.value("result_status", attributes[&Attribute::HeuristicStatus]);
    context.value("full_reduction", attributes.get(&Attribute::FullReduction).unwrap_or(&0));
    let mut describes = binding.helpers.contains_key(&Helper::DescribeAlgorithm);
    for (name, attribute) in [
        ("algorithm_id", Attribute::AlgorithmId),
        ("algorithm_tile", Attribute::AlgorithmTile),
        ("algorithm_stages", Attribute::AlgorithmStages),
        ("algorithm_split", Attribute::AlgorithmSplit),
        ("algorithm_reduction", Attribute::AlgorithmReduction),
    ] {
        describes &= attributes.contains_key(&attribute);
        context.value(name, attributes.get(&attribute).unwrap_or(&0));
    }
    context.flag("describes", describes);
}
