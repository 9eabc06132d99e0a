(block [(expression_statement) (let_declaration) (_expression)] @statement)
(function_item) @function
(attribute_item) @lead
((function_item (function_modifiers) @_modifiers) @opaque (#match? @_modifiers "const"))
[(const_item) (static_item) (const_block)] @opaque
[(line_comment) (block_comment) (use_declaration) (mod_item !body)] @inert

(function_item body: (_) @body)
