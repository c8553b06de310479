<?xml version="1.0" encoding="utf-8"?>
<!DOCTYPE TS>
<TS version="2.1" sourcelanguage="en">
  <context>
    <name>GeoTopo</name>
    <message>
      <source> cannot be read at '{text}'. Write it like this: {example}</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source> cannot be read: {error}</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source> is no output of the method '{method}'. Skip it, or choose one of: {methods}.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source> must be a number from {low:.10g} to {high:.10g}, with a decimal point, not '{text}'.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source> must be a whole number from {low:.10g} to {high:.10g}, not '{text}'.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source> must be one of {options}, not '{text}'.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source> must be whole numbers, such as 5, 10, 20, not '{text}'.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>'auto' is int8 on a CPU and float16 on a GPU. 'float32' is the exact and slower reference.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>'auto' takes an NVIDIA GPU if it can use one. 'gpu' stops if it cannot.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>'automatic' follows the shape of the map.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>'cpu' suits every computer. 'gpu' needs an NVIDIA card and its driver, and brings CUDA and cuDNN. With 'none', everything works but reading photos.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>'dinov2' recognises places, for the method 'geotopo'. 'inception' is Inception's vector, or the layer's own. 'auto' takes the first of these that it can. 'paper' is the photo paper's gradients, colours and textures. 'none' uses tags alone.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>'geotopo' is the default method. 'wmlda' is the street paper's, 'clda' and '3dlda' are its baselines, and 'random' ignores the data.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>'geotopo' is the most accurate. 'ghbdbn' is the photo paper's, and 'flat' the same without its hierarchy. The others are that paper's baselines: 'lmss' uses tags, 'im2gps' and 'gvr' pixels, and 'mapping' both.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>'geotopo' says what each street is for, and suits planning. 'wmlda' is the weighted multi-modal topic model of the street paper, and 'clda' and '3dlda' are its baselines.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>'{output}' cannot hold the vectors. Write a GeoPackage.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>'{path}' holds several layers: {names}. Name one, as in '{path}|layername={first}'.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>'{path}' is empty, damaged, or not a layer.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>0 exports only what you confirmed or moved.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>0.3 allows a walk 30% longer than the shortest.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>A .pdf or .png file.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>A GloVe or word2vec file in the language of your data, for the paper's coherence and association. Without it, words are judged by how often they share a street.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>A PNG of {paper} can have at most {most} dots per inch. Lower that, or write a PDF.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>A centre has at least five venues. It gets a name, its length, theme, footfall and most similar centres. Give the venues again for its mix, vacancy and chains, a population for its residents within ten minutes' walk, and an earlier year for the change.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>A circle around each guess that rests on evidence.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>A file could not be read or written: {error}</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>A hundred answers help clearly.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>A larger fold is sampled at random.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>A layer of street types that you edited, or lines or points with a use in gt_use or a type's name in gt_name. They always hold, and the model keeps them.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>A library does not load in this QGIS.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>A library has no release for this QGIS (Python {python} and numpy {numpy} on {machine}), as pip says below. Use another version of QGIS, or conda-forge's.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>A line for each centre, the largest first.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>A line for each corridor.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>A map and the tables.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>A map, a table and a page for each centre.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>A model saved by 'Discover street types' or 'Fit street types'.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>A number, such as a price or footfall. Streets without one are left out.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>A photo from 'Locate photos' is shared among the streets inside its radius, or left out if the radius is larger than this.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>A point for each.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>A row per type: its closest class, and its number of streets in each class.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>A street exactly this far away still counts.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>A street is a mixture of types. The share of one type shows where that character is present, even where another type leads.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>A street on a border counts half for each side, so the totals add up. Without polygons there is a row for each city in the layer. An output of 'Walking access' keeps its own minutes.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>A street takes the mean of the areas that it runs through.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>A street that only tips from one type to the next does not count as changed.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>A street with no way there is NULL. gt_at_edge marks one whose nearest may lie outside the data.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>A street with none this close in the other year is new, or gone.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>A subject, qualities such as 'quiet leafy', or both.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>A table or a layer. Photos that have a location keep it.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>A type's number and its new name. Part the types with semicolons.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Adjusted mutual information: 0 by chance, 1 for the plan's own classes</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Agreement with the plan</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Along the streets.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Alpha (not for 'geotopo')</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Also guess for photos that have a location</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Also install Dask</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Also map every method with this many types</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Also study content and training size</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Alternatives</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Alternatives for each photo</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>An .osm.pbf file of your town or its region, or XML or JSON from Overpass or JOSM.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>An address such as tcp://server:8786. Use only one that you trust. Its workers must see the photos under the same paths.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>An address such as tcp://server:8786. Use only one that you trust. The fits then run on its cluster, and your data goes there.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>An event counts once, for the nearest street within this distance.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>An expression, such as: name = 'High Street'</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>An item counts for the streets within 20 m of it, and a photo for those within 10 m. For other distances, or for more layers, make tables with 'Street words' and give them among the advanced parameters.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>An output of 'Apply street types'.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>An output of 'Discover street types', with some streets selected.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>An output of 'Discover street types'.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>An output would replace '{name}', which is being edited. Stop editing it first.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Any number of tables that 'Street words' made from the same streets.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Apply street types</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Areas with covariates</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Assign to streets</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Author field of the texts</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Avoid, such as: industrial</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Benches, bins, parking and the like.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Beta (not for 'geotopo')</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Blank colours each street by its main type.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Blank credits OpenStreetMap where that is due, and otherwise nobody.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Blank finds 'count'.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Blank finds 'population'.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Blank finds it. A relative path starts at the layer's own file.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Blank is 1 for Inception's vectors. For others, the size that 5% of the values exceed.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Blank is 20 m, or 10 m for photos.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Blank looks for a usual one.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Blank names the place.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Blank names the subject and the place.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Blank shows the whole layer.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Blank takes a field called date, time, date_taken or the like, or the photos' own time.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Blank takes the rights in the layers' metadata, and credits OpenStreetMap where that is due.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Blank uses all cores. The result is the same with any number.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Blank works it out from located photos on the track, or else covers each time zone that fits.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Buildings</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Bus stops, tram stops and stations.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Cancelled. No output was written or changed.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Category field of the venues</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Category or text field</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Centrelines, in any coordinate system.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Centrelines. Left blank, the extract's.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Change in footfall</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Changes</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Check the internet connection and the disk's room.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Choose 'no' for trees or the like. Left blank, its categories and its name decide.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Choose a layer of streets, or an OpenStreetMap extract.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Choose an extract of your town. Or zoom the map to it and choose the map canvas as the extent, which downloads it. With both, the extent cuts the town out of a region's file. To try it out, tick the sample of central Helsinki.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Choose either an OpenStreetMap extract, an extent to download, or the sample of Helsinki.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Choose streets that have types, or give data to find them in, but never the events that you predict. The types are compared with the streets' profile, the three nearest streets, covariates, and their combinations. An output of 'Street profile' has the most to go by.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Class field of the plan</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Click it on the map, or type: 24.94,60.17 [EPSG:4326]</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Colours a layer of typed streets by main type, by the share of one type, or by theme.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Compare models</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Compare two years</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Compare with a plan</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Corrected model</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Corrections</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Corridors</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Counts the words of one layer along each street, for 'Fit street types'.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Covariates among the areas' fields</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Covariates among the street fields</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Credit for the data</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Dask scheduler</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Deep belief network</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Describe photos</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Describe photos on</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Described photos</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Device</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Different words</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Discover street types</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Distance limit in metres</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Distance of a redrawn street, in metres</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Distance of events, in metres</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Distance to a zone, in metres</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>District summary</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Districts</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Downloading</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Each category of the venues with its count, its group and the rule that gave the group.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Each class, followed by the uses or types that agree with it.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Each describes the street itself, in types that are found here.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Each describes the street itself, such as a traffic count. A road class with a usual name is found without being chosen.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Each describes the street itself.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Each end is moved to the nearest street, which may be up to 500 m away.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Each group becomes one type.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Each has its street's name, the cross streets at its ends, its length and its venues. The one with most venues comes first. On a street profile, the venues are also counted by group.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Each method and number of types is fitted with this many seeds.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Each method is trained once for each fold. 'ghbdbn' and 'flat' take about ten times as long as the others. A method that lacks its kind of input is skipped.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Each name in it becomes one of the types. Leave the field empty on all other streets.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Each name, followed by words or categories from your data, becomes one of the types.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Each photo's likeliest places, with the probability that it was taken within gt_reach_m of each.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Each polygon, with its figures.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Each street also gets its reach and its betweenness, by length, floor area and venues.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Each street gets a type from the places, buildings and land that line it, and the report explains each type. Save the model to give a later year the same types. To add data of your own, run 'Streets from OpenStreetMap' and then 'Discover street types'.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>End</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Estimate footfall</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Estimates how a scheme, such as a new bridge or 30 new shops, changes the footfall of every street.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Estimates how many people walk along each street, from the network, venues, buildings and stops.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Evaluate photo locator</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Evaluation</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Every photo gets a row. If it cannot be read or located, gt_problem says why.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Every photo, coloured by confidence, with gt_lon, gt_lat, gt_radius_m, gt_confidence, gt_basis, gt_confirmed, and the tags and similar photos behind the answer in gt_tags and gt_similar. gt_match is the training photo that shows the same place.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Every street of the later year, with gt_changed, gt_from and gt_to.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Every street with gt_actual, and gt_pred, gt_resid and gt_fold under spatial folds. The same fields ending in _r are under random folds.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Every street with gt_plan and gt_agrees, and for a disagreement gt_sure and gt_rank.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Every street with its fields and measures.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Every street with its own fields, its type, use, activity and movement, the reason, and one share per type.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Every street, with gt_footfall and its measures.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Every street, with gt_minutes.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Export locations to sidecars</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Extent</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Extent to cut from the file or, with no file, to download</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Fewest streets that a word must occur on</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Field of the counts</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Field of the residents</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Field to average, in place of counting</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Field to filter the events by</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Field with the author</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Field with the date or time taken</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Field with the land use</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Field with the photos' paths</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Fields with tags</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Fields with vectors from another tool, such as: v*</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Fills the field 'item'.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Fills the field 'street'.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Find streets by a phrase</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Finding versions</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Finding versions that suit this QGIS. This needs the internet, and some minutes.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Finds street types in tables from 'Street words'.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Finds the city's centres, joined across street names and short gaps, and describes each.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Finds the minutes on foot from every street to a use, a theme, a venue group or a layer of places.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Finds the streets that are most like those selected on the map.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Finds the walk with the most of a use or type, or the least, and the shortest walk beside it.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Finds what kinds of streets a city has and what each is for, from the venues, buildings, land, texts and photos along them.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>First run: compiling for this computer. Later runs skip this wait.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Fit street types</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Fits compared</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Folder of photos</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Folds</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Footfall</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Footfall before and after a scheme</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Footways, steps and other ways to walk.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>For 'Apply street types': the words are then made as the model's own were.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>For 'Locate photos'. Save it to a file: a temporary one is gone when QGIS closes.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>For 'geotopo' and 'ghbdbn': nested polygons, each with its photo count and characteristic tags.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>For 'ghbdbn' and 'flat'. 'auto' suits the collection; 'paper' is meant for a million photos.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>For 'ghbdbn' and 'flat': a GloVe or word2vec file. Blank learns them from the collection.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>For 'ghbdbn' and 'flat': the network alone, for other tools.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>For 'ghbdbn', 'flat' and 'mapping': the paper's m.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>For 'ghbdbn', counting the root.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>For a PNG, and for pictures in a PDF.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>For a download. Blank is https://overpass-api.de/api/interpreter.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>For a venue group or places, any streets will do.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>For any layer with these types.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>For describing photos and comparing models on a cluster.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>For each method, the errors, the shares within set distances and the coverage.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>For its transit stops, and for footways and underpasses if the streets lack them.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>For photos: a 'ghbdbn' or 'flat' locator, which turns pixels and tags together into words.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>For streets that are drawn whole: each is cut at its junctions, and each piece has its own type.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>For the change.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>For the first method, a line from each photo to its guess.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>For venues or texts that were collected less fully than the model's. Leave it off to compare two years.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Found streets</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>From 'Locate photos', with your corrections.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>From 'Train photo locator'. Without one, place names, time and the track are used alone.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>GPS track</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>GeoTopo is ready.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>GeoTopo needs the Python library '{library}', which this QGIS lacks or cannot load ({error}). Run GeoTopo &gt; Set-up &gt; Install dependencies (geotopo:installdependencies), then try again.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Give a folder, whose photos are located by their GPS tags, or a layer or CSV with a field of paths. JPEG, PNG, WebP, TIFF and HEIC are read, up to 150 megapixels. Panoramas are used whole. The photos are never changed, and are not uploaded anywhere.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Give any of venues, buildings and land. Buildings count up to 45 m from the centreline, and a side without one counts as that wide.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Give each its use, also where the map was right: select it, right-click the map and choose 'Set the use of the selected streets', or type the use into gt_use. Skip those that you do not know.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Give either a field of the streets, or a plan and its class field.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Give either a folder of photos or a layer of them.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Give one outcome: a field of the streets, or a layer of events.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Give streets with venues and buildings, or an OpenStreetMap extract alone. Without counts, the median street has a footfall of 1. With counts, the estimate is in their unit and has an 80% interval.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Give the city as for 'Estimate footfall', and draw the scheme in a layer of its own. Each end of a new line is joined to the nearest street within 30 m. The line passes over whatever it crosses.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Give the same kinds of layers that the model was made from. Each is read with the model's distances and, unless you choose one, from the model's field. If a layer is left out, the types rest on the others, and the log says so.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Give the streets and whatever you have of the rest. Venues, buildings and land together give the best map. If you have no data yet, run 'Street types from OpenStreetMap' instead.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Give the streets with their venues or texts, or an OpenStreetMap extract alone. The phrase may also name measured qualities: quiet, busy, leafy, waterside, high-rise, low-rise, narrow or wide.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Give the streets, or an OpenStreetMap extract.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Gives the kilometres and shares of each use, the themes, activity and access for any polygons.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Gives types your own names, and joins types that mean the same to you.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Guesses within 100 m</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Height field of the buildings</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>High streets</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>How many live how far away, and where.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>How much each layer or street field counts, by its name. Bare numbers go in the order texts, venues, photos, tables, street fields. The rest weigh 1.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>How much it counts beside the other tables.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>How often the paper's methods resample every word.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Id field of the items</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Id field of the plan</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Id field of the streets</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Id field of the streets, to join a table</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>If the layer is in the project, the layout is added under Project &gt; Layouts, where you can edit it.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>In place of an extract: more lines to walk on, which meet the streets.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>In the method 'geotopo', an item with no street inside the limit goes to the nearest one within this. Blank is 50 m, or none for photos.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Install dependencies</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Installing {libraries}.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Installs the Python libraries that GeoTopo needs and this QGIS lacks.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>It brings its own streets, places, buildings and land, and is used in place of the streets.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>It can then place your other photos by their time. Anybody who has the file can find out where each photographer was, and when.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>It comes with GeoTopo.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>It gets (value / 255 - mean) / spread, unless it takes bytes.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>It goes by place names in the tags, by the same person's or camera's photos nearby in time, by a GPX track, and by what a locator has learned. gt_radius_m holds the true place 80% of the time. Where gt_basis says 'no evidence', the point is only where the other photos tend to be.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>It hides the locations of some authors, trains on the rest, and measures the distance from each guess to the truth, until every author has had a turn. The report gives the errors, plots whether the radii keep their promise, and shows the error by photo density.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>It learns from tags, from pixels or from both. The default method recognises a place that a training photo shows, and knows the world's place names. Its first run downloads the network DINOv2 (88 MB) from huggingface.co. It needs 30 located photos ('ghbdbn' and 'flat' need more), and takes up to 5,000,000.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>It measures how well hidden words are predicted, whether two runs give the same map, and whether a type's top words belong together. The report says why it recommends a number, and shows that map beside those with fewer and more types.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Items</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Items and streets go by their feature ids, unless you choose id fields. Among streets that are equally near, 'Nearest street only' takes the first in the layer.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Items left out</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Items used</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Items with a street</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Items without a street</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Its fields 'tag' and 'group' change the built-in groups: shop=books or craft=* is a tag, and a blank group leaves those places out.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Its mean on each type, beside that of all streets.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Its parks and water are drawn under the streets.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Its segments in order, with their streets' fields.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Its subfolders are searched too. The photos' GPS tags, keywords and captions are read.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Keep street furniture</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Keep the timeline in the locator</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Keep tunnels</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Keeps one person's many photos from outvoting others, and makes radii hold for new people. Blank takes a field called author, uploader, owner, photographer or user.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Kilometres from each type to each.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Kilometres that have changed</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Land</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Land use</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Land use field</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Languages of the texts, such as: en, fi</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Largest radius of a located photo, in metres</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Largest radius of a sure guess (m)</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Layers with a field called name, such as a town's places and streets. The world's countries, regions and towns are built in.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Learns from the photos that have a location, so that 'Locate photos' can place those that have none.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Least distance, in metres</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Least length, in metres</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Least shift</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Leave both ids blank to match polygons or lines by their place.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Leave it blank if the plan is another layer.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Left blank, a field such as 'height' or 'levels' is found.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Left blank, all but homes and through roads. 'shopping' alone gives the high streets.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Left blank, it is metres, unless the field's name or its values show feet.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Left blank, the method 'geotopo' chooses it, and the report shows why.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Levels of regions</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Libraries that are still missing</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Libraries that were installed</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Links, handles and stop words are dropped.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Lists the continuous stretches of one use along one street, such as high streets.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Locate photos</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Located photos</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Locator errors</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Longest detour</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Longest gap, in metres</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Makes a PDF or PNG of typed streets, with a title, a legend, a scale bar and the data's credit.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Makes streets, places, buildings and land from OpenStreetMap, to combine with your own data in 'Discover street types'.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Map</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Maps and ranks the streets that are not what a plan or zoning leads one to expect.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Maps the streets whose type has changed, even if they were redrawn in between.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Maps what kinds of streets a town has, from OpenStreetMap alone. Start here.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Match the model's densities</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Mean error of the first method</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Mean of red, green and blue for your own network</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Measure the walk to</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Measures each street: its venues by group, its frontage, width and height, and the land beside it.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Median error of the first method</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Method</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Methods</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Metres of the shortest</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Metres of the walk</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Missing: {names}</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Model</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Model comparison</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Model that the words are meant for</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>More place names</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>More words to drop from the texts</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Most photos to test in a fold</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Name</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Name of the layout in the project</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Names with commas between them, a pattern, or one field of lists of numbers. No photo is then embedded.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Nearest street only</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Needed only if it has another name.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Needed only where the fields are not called what the model's were.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Needs the model.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Neighbours to average</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Network file</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>New names of themes, such as: Bookshops=Book quarter; Pubs=Nightlife; Bars=Nightlife; Banks=</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>New names, such as: 1=High street; 4=Quiet street</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>New streets, paths or bridges</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>New venues</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>No photo is changed. A photo that already has another program's sidecar is skipped and counted. A guess that you have not confirmed is marked as one, so GeoTopo never takes it for a known location.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>No street is chosen. Select some on the map, or give an expression that fits some.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Not needed for photos.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Nothing is downloaded or installed.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Nothing is missing.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Number of centres</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Number of corridors</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Number of street segments found</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Number of streets</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Number of the type whose share to show</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Number of types</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Number of types (clear it to have it chosen)</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Numbers of types</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Numbers, or text with up to 100 different values.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Of those, along what was asked for</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>One author then makes no type or theme. Left blank, a field such as 'user_id' is found.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>One page that explains each type.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Only say what is missing</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>OpenStreetMap extract</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>OpenStreetMap's or English words, Urban Atlas or CORINE. Left blank, a usual field is found.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Or a layer of photos</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Or an OpenStreetMap extract</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Or any styled layer. A selection sets what the map shows.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Or to these places</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Orientation</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Other layers to draw below</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Otherwise an item counts for every street inside the limit.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Otherwise an item gets every street inside the limit.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Outcome by type</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Outcome, if it is a field of the streets</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Outcome, if it is a layer of events</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Outlines. They tell homes from industry and offices.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Overpass server</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Pairs</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Pairs each point or polygon with the streets near it.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Paper</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Parks and water</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Parks, water, industry and other uses.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Parks, water, industry, campuses and the like.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Parts of one name are one street. Without names, a street is what carries straight on.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Past 3,000 training streets the regression is approximated, and a fold learns from at most 30,000.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Paths</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Pedestrian counts</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Photo locator</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Photo locator whose network makes the words</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Photos</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Photos learned from</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Photos placed by evidence</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Photos skipped</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Photos that have a time of day are put on it.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Photos with a vector</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Photos with a vector and a location</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Photos with no evidence</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Phrase, such as: antiques</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Places</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Places are shops, offices, schools, hotels, parks and the like. Each has a category and a broader group, and either can serve as the category field of the venues. All are polygons: one that is mapped as a point becomes a speck, which the map draws as a dot.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Plan</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Points or polygons, such as schools.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Points, all counted for the same period.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Points, or a table with longitude and latitude. A table without them is located by the photos' GPS tags.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Points, or a table with longitude and latitude. Photos without a location are left out.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Points, polygons, or a table with longitude and latitude.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Polygons with their number of residents.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Population</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Posts, reviews or listings in any language. Points, or a table with longitude and latitude.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Precision</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Predict an outcome</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Prediction scores</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Prefer, such as: green; visitor</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Print a map</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Put semicolons between them. Case does not matter.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Puts photos without a location on the map, and says how far to trust each answer.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>QGIS cannot draw '{name}'. Save it as a GeoPackage.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>QGIS's Python has no pip. Install its package python3-pip, and restart QGIS.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>QGIS's Python was not found under '{folder}'.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Questions about street types</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>RMSE and Spearman rank correlation of each model.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Radii</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Radii of reach and betweenness, in metres</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Random folds flatter every model. Spatial folds hold out whole neighbourhoods. The map shows the best model under spatial folds: red streets have more than predicted, blue ones less.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Random seed</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Ranks the streets where a subject stands out, such as bookshops, Thai food or going out.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Rarer words are dropped. Blank is 3 for text, and otherwise 1.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Recommended number of types</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Recommends a number of types for your data, and compares the methods, by fitting each several times.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Refer to the types by their numbers in the legend. A merged type takes the lowest number of its group and the sum of its shares, and the later types close up.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Regions</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Rename and merge street types</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Renamed model</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Renamed street types</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Repeats (fewer are quicker)</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Report</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Residuals</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Resolution (dots per inch)</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Restart QGIS before you use GeoTopo.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Road classes</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Run it once for each layer: texts, venues, trees, photos, or anything else with a place and a word. The log counts every item that could not be used.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Run it once, and again after an upgrade of QGIS. It needs the internet, a few minutes and about 1 GB of disk (4 GB for the GPU), but no administrator's rights.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Save it to give other years or cities the same types, with 'Apply street types'.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Save the edits, and give this layer to the next run as corrections.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Second distance limit in metres</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Seconds by which the camera is ahead of UTC</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Select some streets of a layer of street types first.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Separated by semicolons.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Set the use of streets</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Set the use of the selected streets</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Set-up</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Share of words to hide</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Shops, schools, offices or other places, each with a category. Points, polygons, or a table with longitude and latitude.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Shorter ones are left out.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Shortest walk</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Show</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Shows how well photos of your collection can be located, and by which method.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Sidecars written</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Similar streets</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Size at which a photo's value becomes a word</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Size of the belief network</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>So much of something else does not end a corridor.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Spread of red, green and blue for your own network</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Start</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Street field that names the type of a few example streets</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Street fields, such as the road class</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Street photos as a layer from 'Describe photos' or 'Locate photos'.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Street profile</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Street themes</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Street types</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Street types after</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Street types before</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Street types from OpenStreetMap</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Street types of an earlier year</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Street types, piece by piece</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Street types, step by step</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Street words</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Streets</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Streets are alike if they have the same mix of types, activity and traffic role, and if the same goes for the streets around them. On a street profile, venues, frontage and land count too. The centres of 'High streets' are compared by their mix of venues, size and density.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Streets closer than this to a chosen one are left out.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Streets from OpenStreetMap</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Streets run from junction to junction. Roads, pedestrian streets and named service roads are kept; footways, cycleways, steps and tunnels are not. The log gives the kilometres left out.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Streets that the plan covers</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Streets to check</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Streets to match, if not the selected ones</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Streets with a type</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Streets without a type</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Studies</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Style file</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Style street types</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Styled copy</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Such as a price. Each point goes to its nearest street, and streets without any are left out.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Such as buildings or an aerial photo, each in its own style. The first lies on top.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Such as census tracts.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Such as crimes or collisions, counted per street. Points, or a table with longitude and latitude.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Such as the city's name.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Such as the land use.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Such as the map canvas. A download sends it to an Overpass server, and may cover 250 km². Typed, it is: west,east,south,north [EPSG:4326].</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Such as their category.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Such as wards or neighbourhoods.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Suggests the streets whose true use would teach the model most.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Sweeps (not for 'geotopo')</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Table of categories</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Table of your own groups</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Table that puts your own categories into groups</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Tables of street words</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Tags against pixels and both, and the error with less to learn from. It takes about twice as long.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Tags, the categories of Overture, Foursquare or Yelp, a register's codes or titles (NAICS, NACE, ISIC, SIC), or everyday names in most languages.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Tells which street types go with more crime, price, footfall or any other number, and tests whether they predict it.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Testing</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Text field</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Text grows with the paper.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Texts</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>The GPU cannot be used.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>The authors are split into this many groups.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>The best features under spatial folds</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>The busiest streets, and the error of the estimate.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>The chosen ones are not among them.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>The colour shows each street's main type, and the width how many venues it has. The field gt_why says what lines the street. The log counts every item that could not be used, and the report explains each type.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>The database for '{table}' cannot be opened: {error}</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>The defaults are the street paper's experiment: 300 fits, which take minutes for a city. Start with two or three repeats. The limit is 2,000 fits. '3dlda' needs two or three layers or street fields in all, and is skipped otherwise.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>The disagreements, mapped and named.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>The extent is empty. Choose the map canvas, a layer, or draw it on the map.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>The figures behind the plots.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>The finding in words</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>The findings, with maps.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>The first run downloads the network, Inception-v3 (95 MB), from huggingface.co. Results are cached, so a repeated or cancelled run goes on where it stopped.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>The layer '{name}' was removed before it was read.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>The layer gets its colours, street names and map tip in the project, and its data stays as it is. To keep the style outside the project, ask for a styled copy or a style file.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>The layer has the residuals of: {best}.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>The layer is drawn in its own style, so corridors, changes and your own colours print too. North is up, and the scale is true in any coordinate system. The closer the map, the more streets are named.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>The layout '{name}' is under Project &gt; Layouts.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>The legend is too long for {paper} paper. Choose a larger size, or merge some types.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>The libraries go into a folder in your QGIS profile. QGIS's own files stay as they are, and its numpy stays in use. If anything fails, nothing changes.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>The log says which words the phrase was taken to mean, and the field gt_why gives each street's evidence. With too little evidence, no street is returned.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>The map credits nobody for its data. Fill in 'Credit for the data'.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>The map must be a .pdf or a .png file, not '{suffix}'.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>The mean and spread of each measure, per method and number of types.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>The model file holds the location, tags and name of each training photo, but no addresses or handles. It holds no authors or times, unless you keep the timeline.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>The model keeps its old types, since no file was given for the renamed one.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>The model that typed these streets.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>The model with the new corrections.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>The model.safetensors of Inception-v3 or DINOv2, to work offline, or an ONNX model of your own.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>The most places to list, with the method 'geotopo'.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>The next block of the same street is often the most alike. Give a least distance to look elsewhere.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>The output table '{table}' is also an input, which would be lost. Choose another name.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>The output then shows the guess in place of their own location.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>The output {name} is neither a file nor a table of a database.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>The outputs {first} and {second} are both '{path}'. Give each its own name.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>The part of a street's mix that must have moved. With 0, every new main type is a change.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>The plan is a field of the streets, a table joined by id, or a layer of zoning polygons or lines. With polygons or lines, a street takes the class along most of its length.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>The plan's class, if it is a field of the streets</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>The prior on a street's shares. Higher gives more mixed streets.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>The prior on a type's words. Higher gives types with more words.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>The profile of typed streets keeps their types, and gives the other questions more to go by.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>The recommendation, the maps and every measure.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>The report has a numbered map, a ranked table and a page for each centre.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>The report is in '{path}'.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>The result is a new layer with a new legend. Give the model too, and save the renamed one, so that 'Apply street types' uses your types from now on.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>The result is a table with a row for each pair: item, street and distance. Distances are metres on the ground, whatever the layers' coordinate systems. A polygon is measured from its outline.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>The same of the shortest.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>The same seed and data give the same result on one computer.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>The same streets, coloured by what they are known for.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>The same streets, with the style stored.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>The street paper's filter. It leaves most of a city untyped.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>The streets are split into this many parts, and each is predicted from the others.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>The streets must be those that the tables were made from, with the same selection and order.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>The streets that change most.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>The streets with the new types.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>The table '{table}' cannot mix points, lines and polygons. Write a .gpkg file.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>The table has a row for each word on each street, and a first row that holds the settings. Keep it whole, as a temporary layer, a GeoPackage or a CSV. It fits only the streets that it was made from.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>The table of pairs.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>The table of words.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>The tables and plots.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>The tables are made once, so this is the quick way to try several numbers of types, weights or seeds. With the same layers in the same order, it gives the same result as 'Discover street types'.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>The themes are what streets are known for.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>The types keep their numbers, names and colours, so that two years or two cities can be compared.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>The walk keeps within the detour, passes no junction twice, and keeps off motorways and closed ways. Streets that GeoTopo made from OpenStreetMap bring their footways, steps and underpasses along.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Their RMSE under random folds</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Their RMSE under spatial folds</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Their centrelines.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Themes can be renamed, merged and hidden too. Refer to those by their names.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Themes that get the same name are merged. One that gets no name is hidden.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Then give the layer to 'Discover street types' or 'Apply street types' as corrections.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>There is no CUDA for macOS. Choose 'cpu'.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>There is no folder '{folder}'.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>There is no layer '{name}' to append to.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>These words are kept from every fit, and then predicted. With 0, likelihood is not measured.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>They take places from the streets above.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>This QGIS app is signed so that macOS would close it when GeoTopo runs its compiled code. Use conda-forge's QGIS, or run GeoTopo's Python library outside QGIS and open its results here.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>This database cannot be written to safely. Write a GeoPackage, and import it.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>This layer cannot be edited. Save it as a GeoPackage first.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Threads</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Title</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Title of the report</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>To correct a guess, move its point, type over gt_lon and gt_lat, or tick gt_confirmed. It is then a known location when you locate, train or export from that layer. Street typing uses radii of at most 100 m. The photo files are never changed. Place names are from GeoNames (CC BY 4.0).</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>To save a renamed model, give the model that typed these streets.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>To try it out, tick the sample of central Helsinki. Wherever you show the result, credit "OpenStreetMap contributors".</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Train photo locator</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Transit stops</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Transitions</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Truth to guess</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Turns photos into points that carry what each one shows, for street typing and for the locator.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Type only streets with three words in every layer</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Type the later year with the earlier one's model, by 'Apply street types'. If the two layers have different types, their uses are compared.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Typed streets</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Types by name or number, or uses: shopping, nightlife, visitor, office, institutional, industrial, residential, green, through. With nothing to avoid, blank is shopping.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Types by plan</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Types new streets or new data with a saved model.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Types to look for, such as: Nightlife: bar, pub; Schools: school</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Types to merge, such as: 2+5; 3+7+8</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Unit of the heights</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Unless you say what a class allows, its name tells, such as 'Residential'. Failing that, it allows the uses that go with it in this city. A plan may have up to 1,000 classes.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Use the sample of central Helsinki instead</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Used here only to tell which streets are freeways, which receive no items.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Uses</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Uses or types of a centre</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Uses or types, likewise.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Uses, themes or types, separated by semicolons.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Uses, venue groups, themes or types, of which the nearest counts. Or 'transit stops' alone.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Values of the highway tag. A class brings its slip roads with it.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Values to count, such as: assault; robbery</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Venues</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Walk</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Walk by type</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Walk to, such as: shopping; parks</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Walking access</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Walking distances, such as: 400; 2000. They do not change the footfall.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Weight</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Weights, such as: texts=1, venues=2</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Weights: {weights}.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>What classes allow, such as: Centre: shopping, office; Housing: residential</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>What the items hold</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>What the report and the weights call it. Blank is the layer's name.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>What to make of the pixels</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Wherever you show the result, credit "OpenStreetMap contributors".</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Whether the layer of venues really holds venues</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Whole numbers with commas or spaces between them.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Whose stop words are dropped. Blank finds the languages from the texts.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>With 'categories' each whole value is one word. 'text' is split into words. 'photos' takes a layer from 'Describe photos'.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>With four or fewer, each type is also drawn alone.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>With gt_before, gt_footfall and gt_change.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>With gt_path, gt_keywords, gt_caption, gt_author, gt_problem, gt_network and gt_vector. A shapefile cannot hold the vectors.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>With name, category and group.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>With name, road_class and their OpenStreetMap ids.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>With population polygons, it says how many people live beyond 5, 10 and 15 minutes, and where. Give the buildings too, so that residents are spread over the homes. A venue group needs the venues.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>With the fields 'category' and 'group', such as an earlier run's table of categories. The groups are restaurants, cafes, nightlife, everyday shops, fashion, home goods, other shops, personal services, finance, offices, government, education, health, community, culture, sights, hotels, parks, sport and leisure, transport, car services, workshops and trade, vacant, other, and 'no venue'.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>With their fields, gt_rank, gt_question and an empty gt_use.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>With their fields, gt_similarity from 0 to 1, and gt_rank.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>With their own fields, and the reason in gt_reason.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>With their rank, score and evidence.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>With their use, and height in metres.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Word vectors</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Words with spaces, commas or semicolons between them. Blank takes a field called tags or keywords, and the photos' own keywords and captions.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Writes the locations that you confirmed or moved, and the sure guesses, beside the photos as XMP sidecars such as photo.jpg.xmp, which exiftool and photo managers read.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Zones often stop at the kerb. A street outside them all takes the nearest within this distance.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>Zoning polygons, lines, or a table with a row per street.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>numba's last release for Intel Macs, 0.62.1, needs numpy 2.3 or older, and this QGIS has numpy {numpy}. Use conda-forge's QGIS with its numba, or on Apple silicon QGIS without Rosetta.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>pip failed, and nothing was changed.</source>
      <translation type="unfinished" />
    </message>
    <message>
      <source>{problem} Photos will be described on the CPU.</source>
      <translation type="unfinished" />
    </message>
  </context>
</TS>
