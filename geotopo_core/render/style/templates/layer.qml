{#- A QGIS layer style, in the form that QGIS 3.22 and later read. qml.py describes its values.
    It changes no more of a layer than it describes. -#}
{% macro option(name, value) %}
{% if value is mapping %}
<Option{% if name %} name="{{ name }}"{% endif %} type="Map">
{% for key, inner in value.items() %}{{ option(key, inner) }}{% endfor %}
</Option>
{% else %}
<Option name="{{ name }}" type="{{ 'bool' if value is boolean else 'QString' }}" value="{{ value | lower if value is boolean else value }}"/>
{% endif %}
{% endmacro %}

{%- macro symbol(name, layers) %}
<symbol name="{{ name }}" type="{{ {'point': 'marker', 'line': 'line', 'polygon': 'fill'}[layers[0].geometry] }}" alpha="1" clip_to_extent="1">
{% for own in layers %}
{% set colour = own.colour | rgba(own.opacity) %}
{% if own.geometry != layers[0].geometry %}
<layer class="CentroidFill" enabled="1" pass="{{ own.level }}">
{{ option("", {"point_on_surface": 1, "point_on_all_parts": 0}) }}{{ symbol("@%s@%d" % (name, loop.index0), [own]) }}
{% else %}
{% set kind, options = {
    "point": ("SimpleMarker", {"name": "circle", "color": colour, "size": own.size, "outline_color": "#ffffff" | rgba(own.opacity)}),
    "line": ("SimpleLine", {"line_color": colour, "line_width": own.size, "capstyle": "round"}),
    "polygon": ("SimpleFill", {"color": colour, "outline_color": own.colour | rgba, "outline_width": own.size}),
}[own.geometry] %}
<layer class="{{ kind }}" enabled="1" pass="{{ own.level }}">
{{ option("", dict(options, joinstyle="round", **own.options)) }}
{% if own.expressions %}
<data_defined_properties><Option type="Map">{{ option("type", "collection") }}<Option name="properties" type="Map">
{% for name, text in own.expressions.items() %}{{ option(name, {"active": true, "type": 3, "expression": text}) }}{% endfor %}
</Option></Option></data_defined_properties>
{% endif %}
{% endif %}
</layer>
{% endfor %}
</symbol>
{% endmacro -%}

<qgis version="3.22.0" labelsEnabled="1" styleCategories="Symbology{{ '|Labeling' if street_names }}{{ '|Fields' if aliases }}{% block categories %}{% endblock %}">
{% set is_graduated = classes and classes[0][0] is not string and classes[0][0] is sequence %}
<renderer-v2 type="{{ 'graduatedSymbol' if is_graduated else 'categorizedSymbol' if field else 'singleSymbol' }}" attr="{{ field }}" symbollevels="1" graduatedMethod="GraduatedColor">
<{{ "ranges" if is_graduated else "categories" }}>
{% for value, label, _ in classes %}
{% if is_graduated %}<range lower="{{ value[0] }}" upper="{{ value[1] }}"{% else %}<category value="{{ value | string | printable }}"{% endif %} symbol="{{ loop.index0 }}" label="{{ label | inert }}" render="true"/>
{% endfor %}
</{{ "ranges" if is_graduated else "categories" }}>
<symbols>
{% for _, _, layers in classes %}{{ symbol(loop.index0, layers) }}{% endfor %}
</symbols>
</renderer-v2>

{% if street_names %}
{% set condition, largest_scale, has_callouts = street_names %}
<labeling type="simple"><settings>
{# OpenStreetMap writes two names as "a;b". #}
<text-style fieldName="if({{ condition }}, {% if has_callouts and 'gt_rank' in columns %}gt_rank || '. ' || {% endif %}replace({{ name_field | quoted }}, ';', ' / '), NULL)" isExpression="1"
  fontSize="{{ 6.5 if has_callouts else 7.5 }}" fontSizeUnit="Point" fontWeight="50" textColor="{{ INK | rgba }}">
<text-buffer bufferDraw="1" bufferSize="{{ 0.8 if has_callouts else 0.6 }}" bufferSizeUnits="MM" bufferColor="255,255,255,255" bufferOpacity="{{ 1 if has_callouts else 0.85 }}" bufferJoinStyle="128"/>
</text-style>
{% if has_callouts %}
{# Level text around a point on the feature, with a leader line. Older versions of QGIS ignore the maximum distance. #}
<text-format autoWrapLength="20" useMaxLineLengthForAutoWrap="1" multilineAlign="1"/>
<placement placement="0" dist="1" distUnits="MM" priority="10" layerType="PointGeometry" maximumDistance="30" maximumDistanceUnit="MM"
  overlapHandling="AllowOverlapIfRequired" geometryGeneratorEnabled="1" geometryGeneratorType="PointGeometry"
  geometryGenerator="closest_point($geometry, centroid($geometry))"/>
<rendering drawLabels="1" displayAll="1" obstacle="0"/>
<callout type="simple">{{ option("", {"enabled": 1, "minLength": 1.5, "minLengthUnit": "MM"}) }}</callout>
{% else %}
{# Placement 3 is "curved", and the flags 10 are "above the line, as the map is held". Lines of one name share a label. #}
<text-format/>
<placement placement="3" placementFlags="10" dist="0.9" distUnits="MM" priority="5" repeatDistance="120" repeatDistanceUnits="MM"
  maxCurvedCharAngleIn="20" maxCurvedCharAngleOut="-20"/>
<rendering drawLabels="1" scaleVisibility="1" scaleMin="0" scaleMax="{{ largest_scale }}" mergeLines="1" obstacle="0"/>
{% endif %}
</settings></labeling>
{% endif %}

{% if aliases %}
<aliases>
{% for name, alias in aliases.items() %}<alias field="{{ name }}" name="{{ alias | printable }}"/>{% endfor %}

</aliases>
{% endif %}
{% block extras %}{% endblock %}
</qgis>
