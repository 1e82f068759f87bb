{% import "symbols.qml" as symbols %}
{% set states = [
  ("observed", "255,255,255", 20, "solid"),
  ("partly observed", "255,169,77", 20, "dash"),
  ("not observed", "173,181,189", 90, "dot"),
] %}
{# A zone's dates lie on top of each other: show its latest, unless the map is set to a time. #}
{% set shown = '("is_latest" OR @map_start_time IS NOT NULL)' %}
{% set label %}
"zone" || '\n' || CASE WHEN "aircraft" IS NULL THEN "status" ELSE "aircraft" || ' aircraft'
|| coalesce(', ' || format_date("acquired", 'yyyy-MM-dd'), '') || if("status" = 'observed', '',
'\n' || coalesce(round(100 * "searched_share") || '% searched', "status")) END
{% endset %}
<qgis version="3.40" styleCategories="Symbology|Labeling|Temporal" labelsEnabled="1">
<temporal enabled="{{ is_dated | int }}" mode="1" startField="acquired" fixedDuration="0" durationUnit="d"/>
<renderer-v2 type="RuleRenderer">
<rules key="all">
{% for state in states %}
  <rule key="{{ state[0] }}" label="{{ state[0] }}" symbol="{{ loop.index0 }}"
        filter="{{ "\"status\" = '" ~ state[0] ~ "' AND " ~ shown }}"/>
{% endfor %}
</rules>
<symbols>
{% for _, rgb, alpha, line in states %}
{{ symbols.outline(loop.index0, rgb, alpha, line) }}
{% endfor %}
</symbols>
</renderer-v2>
<labeling type="simple"><settings>
  <text-style fieldName="{{ label | replace('\n', ' ') | forceescape }}" isExpression="1" allowHtml="0" fontSize="10"
              fontSizeUnit="Point" fontWeight="75" textColor="255,255,255,255" textOpacity="1" multilineHeight="1">
    <text-buffer bufferDraw="1" bufferSize="0.9" bufferSizeUnits="MM" bufferColor="20,20,20,255" bufferOpacity="0.8" bufferJoinStyle="128"/>
  </text-style>
  <text-format multilineAlign="1"/>
  <placement placement="0" centroidInside="1" layerType="PolygonGeometry" polygonPlacementFlags="2" priority="5"/>
  <rendering drawLabels="1" obstacle="0"/>
</settings></labeling>
</qgis>
