//! `xargs` and `parallel`, which make commands of their input.

use super::find::fill;
use crate::{
    Dialect, Word,
    catalog::format::Reader,
    walk::{Call, Invocation, Printed, Stream, Walker},
    word,
};

impl Walker {
    pub(super) fn xargs(&mut self, invocation: &Invocation, reader: Reader) -> Printed {
        let arguments = &invocation.arguments;
        let operands = arguments.operands.as_slice();
        let (template, listed) = operands.split_at(
            operands
                .iter()
                .position(|word| word.text == ":::")
                .unwrap_or(operands.len()),
        );
        let input = &invocation.call.input;
        let items = listed
            .get(1..)
            .map(<[Word]>::to_vec)
            .or_else(|| input.items());
        let mut items = items.unwrap_or_else(|| vec![Word::unknown("input")]);
        let unfed = Call {
            input: Stream {
                text: None,
                from: input.from,
            },
            ..invocation.call.inner(Vec::new())
        };
        let given_slot = arguments.value("-I").or(arguments.value("--replace"));
        let slot = given_slot.map_or("{}", |slot| slot.text.as_str());
        let has_slot = template.iter().any(|word| word.text.contains(slot));

        self.through(&invocation.name, |walker| {
            if reader == Reader::Parallel {
                walker.unroll(items, |walker, item| {
                    let line = Word::join(template, " ").text;
                    // With no command, each item is one.
                    let quoted = if template.is_empty() {
                        item.text
                    } else {
                        word::quote(&item)
                    };
                    let line = if has_slot {
                        line.replace(slot, &quoted)
                    } else {
                        format!("{line} {quoted}")
                    };
                    walker.subshell(|walker| walker.new_shell(&line, Dialect::Bash, None, &unfed));
                });
                return None;
            }
            if template.is_empty() {
                return input.text.clone();
            }
            if has_slot {
                walker.unroll(items, |walker, item| {
                    walker.launch(unfed.inner(fill(template, slot, &item)));
                });
                return None;
            }
            if !arguments.has_any(&["--null", "--delimiter"]) {
                items = items
                    .iter()
                    .flat_map(|item| {
                        item.text
                            .split_whitespace()
                            .map(|part| item.with_text(part))
                    })
                    .collect();
            }
            walker.position.repeats = true;
            walker.launch(unfed.inner([template, &items].concat())).text
        })
    }
}
