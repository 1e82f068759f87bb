{% import "symbols.qml" as symbols %}
{# Each change has a line or shape of its own too, for those who can't tell the colours apart. #}
{% set changes = [
  ("arrived", "53,208,255", 70, "solid", "triangle"),
  ("departed", "255,59,107", 50, "dash", "cross_fill"),
  ("stayed", "255,212,59", 0, "solid", "circle"),
  ("unobserved", "222,226,230", 0, "dot", "diamond"),
] %}
<qgis version="3.40" styleCategories="Symbology">
<renderer-v2 type="categorizedSymbol" attr="change">
<categories>
{% for change in changes %}
  <category value="{{ change[0] }}" label="{{ change[0] }}" symbol="{{ loop.index0 }}" type="string" render="true"/>
{% endfor %}
</categories>
<symbols>
{% for _, rgb, alpha, line, shape in changes %}
{% if is_points %}
<symbol name="{{ loop.index0 }}" type="marker" alpha="1">
{{ symbols.layer("SimpleMarker", name=shape, color=rgb ~ ",255", outline_color="20,20,20,200", size=3.5) }}
</symbol>
{% else %}
{{ symbols.outline(loop.index0, rgb, alpha, line) }}
{% endif %}
{% endfor %}
</symbols>
</renderer-v2>
</qgis>
