{% macro layer(kind) %}
<layer class="{{ kind }}" enabled="1"><Option type="Map">
{% for name, value in kwargs.items() %}
  <Option name="{{ name }}" type="QString" value="{{ value }}"/>
{% endfor %}
</Option></layer>
{% endmacro %}

{# A coloured line over a dark halo reads on any imagery. #}
{% macro outline(name, rgb, alpha, line) %}
<symbol name="{{ name }}" type="fill" alpha="1">
{{ layer("SimpleFill", color=rgb ~ "," ~ alpha, outline_color="20,20,20,150", outline_width=1) }}
{{ layer("SimpleLine", line_color=rgb ~ ",255", line_width=0.55, line_style=line) }}
</symbol>
{% endmacro %}
