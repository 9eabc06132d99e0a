; Beside the patterns of JavaScript.
[(type_annotation) (type_arguments) (type_parameters) (type_alias_declaration) (interface_declaration) (ambient_declaration)
  (function_signature) (type_predicate_annotation) (accessibility_modifier)] @ignored
[(as_expression "as" @ignored (_) @ignored .) (satisfies_expression "satisfies" @ignored (_) @ignored .) (non_null_expression "!" @ignored)]
