; Beside the patterns of JavaScript.
((type_alias_declaration name: (_) @_name) @assertion (#match? @_name "^(?i:want|expected)"))
