"""The weather, from Open-Meteo, which needs no key."""

import os
import re
from typing import Annotated, Any

from pydantic import Field

from nodes_library.errors import StepError
from nodes_library.step import Step
from nodes_library.tools.declare import tool
from nodes_library.values import shorten

PLACES_URL = "https://geocoding-api.open-meteo.com"
FORECAST_URL = "https://api.open-meteo.com"

NOW = {
    "temperature_2m": "temperature_c",
    "apparent_temperature": "feels_like_c",
    "relative_humidity_2m": "humidity_percent",
    "wind_speed_10m": "wind_kmh",
}
DAILY = {
    "temperature_2m_min": "low_c",
    "temperature_2m_max": "high_c",
    "precipitation_probability_max": "rain_chance_percent",
}
SKIES = {
    0: "clear", 1: "mainly clear", 2: "partly cloudy", 3: "overcast", 45: "fog", 48: "freezing fog",
    51: "light drizzle", 53: "drizzle", 55: "dense drizzle", 56: "freezing drizzle", 57: "dense freezing drizzle",
    61: "light rain", 63: "rain", 65: "heavy rain", 66: "freezing rain", 67: "heavy freezing rain",
    71: "light snow", 73: "snow", 75: "heavy snow", 77: "snow grains",
    80: "light showers", 81: "showers", 82: "violent showers", 85: "snow showers", 86: "heavy snow showers",
    95: "thunderstorm", 96: "thunderstorm with hail", 99: "thunderstorm with heavy hail",
}  # fmt: skip
"""WMO weather codes."""
LANGUAGES = {"ja": "[ぁ-ヿ]", "ko": "[가-힣]", "zh": "[一-鿿]", "ru": "[Ѐ-ӿ]", "ar": "[\u0600-\u06ff]"}
"""A name in another script is found only when its language is asked for."""
SHORT_NAMES = {"usa": "us", "uk": "gb"}


@tool(group="Web", safe_to_repeat=True)
async def get_weather(
    step: Step,
    city: Annotated[str, "A city's name, such as Paris or Paris, Texas"],
    days: Annotated[int, Field(ge=1, le=16), "How many days to forecast, starting today"] = 3,
) -> dict[str, Any]:
    """Get the weather in a city now, and the forecast."""
    try:
        place = await _find(step, city)
        query = {
            "latitude": place["latitude"],
            "longitude": place["longitude"],
            "current": ",".join([*NOW, "weather_code"]),
            "daily": ",".join([*DAILY, "weather_code"]),
            "timezone": "auto",
            "forecast_days": days,
        }
        base = os.environ.get("FLOWLOOM_FORECAST_URL", FORECAST_URL)
        weather = (await step.services.network.request("GET", f"{base}/v1/forecast", query=query)).value()
        daily = weather["daily"]
        rows = [dict(zip(daily, values, strict=True)) for values in zip(*daily.values(), strict=True)]
        return {
            "place": _label(place),
            "now": {"time": weather["current"]["time"], **_readable(weather["current"], NOW)},
            "forecast": [{"date": row["time"], **_readable(row, DAILY)} for row in rows],
            "source": "Open-Meteo.com",
        }
    except (LookupError, TypeError, ValueError, AttributeError):
        raise StepError("The weather service gave an answer that cannot be read. Try again later.") from None


async def _find(step: Step, city: str) -> dict[str, Any]:
    name, *regions = (part.strip() for part in re.split("[,，]", city))
    language = next((code for code, letters in LANGUAGES.items() if re.search(letters, name)), "en")
    base = os.environ.get("FLOWLOOM_PLACES_URL", PLACES_URL)
    query = {"name": name, "count": 20, "language": language}
    places = (await step.services.network.request("GET", f"{base}/v1/search", query=query)).value().get("results", [])
    wanted = {SHORT_NAMES.get(region.casefold(), region.casefold()) for region in regions if region}
    for place in places:
        if wanted <= {str(place.get(field)).casefold() for field in ("country", "country_code", "admin1", "admin2")}:
            return dict(place)
    cure = f"Use one of: {'; '.join(map(_label, places[:5]))}." if places else "Give just a city's name, in English."
    raise StepError(f"The place '{shorten(city)}' was not found. {cure}", final=True)


def _label(place: dict[str, Any]) -> str:
    return ", ".join(dict.fromkeys(place[field] for field in ("name", "admin1", "country") if place.get(field)))


def _readable(row: dict[str, Any], names: dict[str, str]) -> dict[str, Any]:
    return {"sky": SKIES.get(row["weather_code"], "unknown"), **{name: row[field] for field, name in names.items()}}
