"""Serves a raster on loopback as XYZ tiles, WMTS and WMS, and fails on request."""

import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, quote, urlsplit

from osgeo import gdal
from qgis.core import QgsRasterLayer

HALF_WORLD_M = 20037508.342789244

WMS = """<WMS_Capabilities version="1.3.0" xmlns:xlink="http://www.w3.org/1999/xlink">
<Service><Name>WMS</Name></Service><Capability><Request><GetMap><Format>image/jpeg</Format>
<DCPType><HTTP><Get><OnlineResource xlink:href="{url}/wms?"/></Get></HTTP></DCPType></GetMap>
</Request><Layer><Name>ortho</Name><CRS>EPSG:3857</CRS><CRS>CRS:84</CRS>
<EX_GeographicBoundingBox><westBoundLongitude>2</westBoundLongitude>
<eastBoundLongitude>4</eastBoundLongitude><southBoundLatitude>53</southBoundLatitude>
<northBoundLatitude>55</northBoundLatitude></EX_GeographicBoundingBox>
</Layer></Capability></WMS_Capabilities>"""

WMTS = """<Capabilities xmlns="http://www.opengis.net/wmts/1.0" version="1.0.0"
xmlns:ows="http://www.opengis.net/ows/1.1"><Contents><Layer><ows:Identifier>ortho</ows:Identifier>
<ows:WGS84BoundingBox><ows:LowerCorner>2 53</ows:LowerCorner>
<ows:UpperCorner>4 55</ows:UpperCorner></ows:WGS84BoundingBox>
<Style><ows:Identifier>default</ows:Identifier></Style><Format>image/jpeg</Format>
<TileMatrixSetLink><TileMatrixSet>web</TileMatrixSet></TileMatrixSetLink>
<ResourceURL format="image/jpeg" resourceType="tile"
template="{url}/{{TileMatrix}}/{{TileCol}}/{{TileRow}}"/></Layer>
<TileMatrixSet><ows:Identifier>web</ows:Identifier><ows:SupportedCRS>EPSG:3857</ows:SupportedCRS>
{matrices}</TileMatrixSet></Contents></Capabilities>"""

MATRIX = """<TileMatrix><ows:Identifier>{zoom}</ows:Identifier>
<ScaleDenominator>{scale}</ScaleDenominator><TopLeftCorner>-{half} {half}</TopLeftCorner>
<TileWidth>256</TileWidth><TileHeight>256</TileHeight>
<MatrixWidth>{tiles}</MatrixWidth><MatrixHeight>{tiles}</MatrixHeight></TileMatrix>"""


class MapServer(ThreadingHTTPServer):
    def __init__(self, raster):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.raster = raster
        # A path of its own keeps QGIS's tile cache from answering for an earlier server.
        self.url = f"http://127.0.0.1:{self.server_port}/{uuid.uuid4().hex[:8]}"
        self.tiles_asked = []
        self.answer_for = lambda zoom, column, row: None
        """May return a status and a body, to send in place of the tile."""

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """QGIS hangs up when it cancels."""

    def xyz_layer(self, url=None, extra="", last_zoom=20):
        template = quote(url or f"{self.url}/{{z}}/{{x}}/{{y}}", safe=":/@?")
        return QgsRasterLayer(f"type=xyz&url={template}&zmax={last_zoom}{extra}", "Tiles", "wms")

    def wms_layer(self, crs):
        source = f"crs={crs}&format=image/jpeg&layers=ortho&styles&url={self.url}/wms"
        return QgsRasterLayer(source, "Map", "wms")

    def wmts_layer(self):
        source = "crs=EPSG:3857&format=image/jpeg&layers=ortho&styles=default&tileMatrixSet=web"
        return QgsRasterLayer(f"{source}&url={self.url}/WMTSCapabilities.xml", "Tiles", "wms")

    def answer(self, address):
        path = address.path.split("/")
        query = {key.upper(): value for key, value in parse_qsl(address.query)}
        if path[-1] == "WMTSCapabilities.xml":
            return 200, WMTS.format(
                url=self.url, matrices="".join(map(_matrix, range(20)))
            ).encode()
        if query.get("REQUEST") == "GetCapabilities":
            return 200, WMS.format(url=self.url).encode()
        if query.get("REQUEST") == "GetMap":
            box, size = query["BBOX"].split(","), (int(query["WIDTH"]), int(query["HEIGHT"]))
            return self.answer_for(0, 0, 0) or (200, self._jpeg(box, query["CRS"], *size))
        zoom, column, row = tile = tuple(map(int, path[-3:]))
        self.tiles_asked.append(tile)
        side = 2 * HALF_WORLD_M / 2**zoom
        left, top = column * side - HALF_WORLD_M, HALF_WORLD_M - row * side
        box = (left, top - side, left + side, top)
        return self.answer_for(*tile) or (200, self._jpeg(box, "EPSG:3857", 256, 256))

    def _jpeg(self, box, crs, width, height):
        picture = gdal.Warp(
            "",
            str(self.raster),
            format="MEM",
            dstSRS=crs,
            outputBounds=list(map(float, box)),
            width=width,
            height=height,
            resampleAlg="cubic",
            warpOptions=["INIT_DEST=90"],
        )
        name = f"/vsimem/{uuid.uuid4()}.jpg"
        gdal.GetDriverByName("JPEG").CreateCopy(name, picture, options=["QUALITY=95"])
        return bytes(gdal.VSIGetMemFileBuffer_unsafe(name))


def _matrix(zoom):
    scale = 2 * HALF_WORLD_M / 256 / 2**zoom / 0.00028
    return MATRIX.format(zoom=zoom, scale=scale, half=HALF_WORLD_M, tiles=2**zoom)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        status, body = self.server.answer(urlsplit(self.path))
        self.send_response(status)
        self.send_header("Content-Type", "text/xml" if body.startswith(b"<") else "image/jpeg")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
