; Beside the patterns of JavaScript.
[(abstract_class_declaration) (export_statement (abstract_class_declaration))] @declaration
[(type_annotation) (type_alias_declaration) (interface_declaration) (ambient_declaration) (function_signature)
  (export_statement [(type_alias_declaration) (interface_declaration) (ambient_declaration) (function_signature)])] @inert
