(binary_expression operator: ["<" "<=" ">" ">="] @boundary)
(binary_expression operator: ["==" "!="] @equality)
(binary_expression operator: ["&&" "||"] @logic)
(binary_expression operator: ["+" "-" "*"] @arithmetic)
((if_expression condition: (_) @condition consequence: (_) @body) (#not-match? @condition "\\blet\\b"))
(match_pattern condition: (_) @condition)
(integer_literal) @number
(boolean_literal) @truth
(expression_statement [(call_expression) (try_expression) (assignment_expression) (compound_assignment_expr)] ";") @statement

[(line_comment) (block_comment) (attribute_item) (inner_attribute_item) (use_declaration) (type_arguments) (array_type)
  (visibility_modifier) (lifetime) (macro_definition)] @ignored
; A buffer is written before it is read.
(array_expression length: (_)) @ignored
; The grammar leaves the arguments of a macro as tokens.
(token_tree [(integer_literal) (boolean_literal)] @ignored)
((macro_invocation macro: (_) @_name) @ignored
  (#match? @_name "(^|::)(trace|debug|info|warn|error|eprintln|dbg|panic|unreachable|(debug_)?assert\\w*)$"))
((macro_invocation macro: (_) @_name (token_tree) @ignored) (#match? @_name "(^|::)(bail|anyhow|eyre)$"))
((call_expression function: (_) @_callee arguments: (_) @ignored) (#match? @_callee "(with_capacity|sleep|\\.expect|context)$"))
((expression_statement (call_expression function: (_) @_callee)) @ignored (#match? @_callee "\\.(reserve\\w*|shrink_to_fit)$"))
